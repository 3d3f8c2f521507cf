import { randomBytes } from "node:crypto";
import type { Context, MiddlewareHandler } from "npm:hono@5.0.3";
import { timingSafeEqual } from "npm:hono@5.0.3/utils/buffer";

const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self'",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  // With no policy allowed, the browser itself refuses every way of turning a string into markup.
  "require-trusted-types-for 'script'",
  "trusted-types 'none'",
];

const HEADERS = {
  "Content-Security-Policy": POLICY.join("; "),
  "Referrer-Policy": "no-referrer",
  "X-Content-Type-Options": "nosniff",
  "Cross-Origin-Opener-Policy": "same-origin",
  "Cross-Origin-Resource-Policy": "same-origin",
  "Cache-Control": "no-store",
};

/** Any port will do, so that a tunnel works: DNS rebinding needs a foreign name, not a foreign port. */
const LOOPBACK_HOST = /^(127\.0\.0\.1|localhost|\[::1\])(:\d+)?$/i;

export function newToken(): string {
  return randomBytes(24).toString("base64url");
}

/**
 * Lets through only reads, addressed to loopback, whose path starts with the token. The token is not traded for a
 * cookie, because a browser sends a cookie to every port of its host, and so to any other local server.
 */
export function guard(token: string): MiddlewareHandler {
  return async (c, next) => {
    for (const [name, value] of Object.entries(HEADERS)) c.header(name, value);
    return await refusal(c, token) ?? await next();
  };
}

async function refusal(c: Context, token: string): Promise<Response | undefined> {
  if (!LOOPBACK_HOST.test(c.req.header("Host") ?? "")) {
    return c.text("This page is served to 127.0.0.1 and localhost only.\n", 403);
  }
  if (!await timingSafeEqual(c.req.path.split("/")[1], token)) {
    return c.text("Open the whole URL that kapp printed. The token in it is new at every start.\n", 403);
  }
  if (c.req.method !== "GET") return c.text("This page is read-only.\n", 405, { Allow: "GET" });
}
