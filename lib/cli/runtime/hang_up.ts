/** Whether a process ignores SIGHUP, going by its `/proc/PID/status` on Linux. Undefined if that cannot be read. */
export function statusIgnoresHangUp(readStatus: () => string): boolean | undefined {
  try {
    // The mask is in hexadecimal, and SIGHUP is its lowest bit.
    return /^SigIgn:\s*\w*[13579bdf]$/m.test(readStatus());
  } catch {
    return undefined;
  }
}
