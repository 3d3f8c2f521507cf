/** A failure whose message says all that the reader needs, so scripts print it without a stack trace. */
export class SandboxError extends Error {
  override readonly name = "SandboxError";
}

/** Runs a script's body and exits with the code that it returns, or with 1 after printing a `SandboxError`. */
export async function runScript(body: () => Promise<number>): Promise<never> {
  try {
    Deno.exit(await body());
  } catch (error) {
    const isUsageError = error instanceof TypeError && "code" in error && /^ERR_PARSE_ARGS/.test(String(error.code));
    if (!(error instanceof SandboxError) && !isUsageError) throw error;
    console.error(`Error: ${error.message}`);
    Deno.exit(1);
  }
}
