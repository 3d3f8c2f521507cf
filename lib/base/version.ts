/** The Carvel kapp release whose behaviour this matches. Scripts and `minimumRequiredVersion` compare with it. */
export const COMPATIBLE_VERSION = "0.63.3";

export const IMPLEMENTATION = "kapp-deno";

/** This implementation's own version. */
export const VERSION = "0.1.0";
