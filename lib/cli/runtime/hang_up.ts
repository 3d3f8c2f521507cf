/** Reads from Linux's account of a process whether it ignores SIGHUP. Absent where that account cannot be read. */
export function statusIgnoresHangUp(readStatus: () => string): boolean | undefined {
  try {
    // The mask is in hexadecimal, and SIGHUP is its lowest bit.
    return /^SigIgn:\s*\w*[13579bdf]$/m.test(readStatus());
  } catch {
    return undefined;
  }
}
