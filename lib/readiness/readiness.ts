/** What kapp prints as `ok`, `ongoing`, `fail` and `error`. `error` means that no verdict could be reached. */
export type Readiness =
  | { state: "ready"; reason?: string }
  | { state: "waiting"; reason: string; /** Changes that depend on this one may start. */ unblocks?: boolean }
  | { state: "failed" | "error"; reason: string };

/** One reason why something is not ready, shared by `count` objects. */
export type Cause = {
  /** A short word from Kubernetes, such as `FailedMount` or `CrashLoopBackOff`. */
  reason: string;
  message: string;
  count: number;
  /** One of the objects that it holds for. */
  example: { kind: string; namespace: string; name: string; container?: string };
  exitCode?: number;
  /** The example container's last lines. */
  logs?: string[];
};
