/** The checks that `--preflight` and `preflightRules` may name. */
export const PREFLIGHT_CHECKS: readonly string[] = ["PermissionValidation", "CRDUpgradeSafety"];
