import type { Http2Session } from "node:http2";
import { setImmediate } from "node:timers";

/**
 * Deno reports a GOAWAY from inside nghttp2, which goes on using the session afterwards. Destroying the session there,
 * as Deno itself does once no stream is left, frees it under nghttp2 and can crash the process
 * (https://github.com/denoland/deno/issues/36788). So from a GOAWAY on, destruction waits for the next turn.
 */
export function guardAgainstGoaway(session: Http2Session): void {
  session.prependOnceListener("goaway", () => {
    const destroy = session.destroy.bind(session);
    session.destroy = (...args) => void setImmediate(() => destroy(...args));
  });
}
