import assert from "node:assert/strict";
import { proxyFor } from "../../../lib/kube/transport/proxy.ts";

const cases: [server: string, noProxy: string, proxied: boolean][] = [
  ["https://api.example.com", "", true],
  ["https://localhost:6443", "", false],
  ["https://127.0.0.2:6443", "", false],
  ["https://[::1]:6443", "", false],
  ["https://api.example.com", "*", false],
  ["https://api.example.com", "other.test, EXAMPLE.com", false],
  ["https://example.com", "example.com", false],
  ["https://example.com", ".example.com", true],
  ["https://api.example.com", "*.example.com", false],
  ["https://badexample.com", "example.com", true],
  ["https://example.com", "example.com:443", false],
  ["https://example.com:6443", "example.com:443", true],
  ["https://192.0.2.7", "192.0.2.0/24", false],
  ["https://192.0.2.7", "198.51.100.0/24,192.0.2.0/99,2.7", true],
  ["https://192.0.2.7:6443", "192.0.2.7:6443", false],
  ["https://[2001:db8::7]", "2001:db8::/32", false],
  ["https://[2001:db8::7]", "[2001:db8:0::7]:443", false],
];
for (const [server, NO_PROXY, proxied] of cases) {
  Deno.test(`proxyFor() ${proxied ? "proxies" : "bypasses"} ${server} with NO_PROXY=${NO_PROXY}`, () => {
    const proxy = proxyFor(new URL(server), { env: { HTTPS_PROXY: "proxy.test:3128", NO_PROXY } });
    assert.equal(proxy?.href, proxied ? "http://proxy.test:3128/" : undefined);
  });
}

Deno.test("proxyFor() picks the variable by scheme, in either case, and lets proxy-url win", () => {
  const env = { https_proxy: "http://secure.test", HTTP_PROXY: "http://plain.test", no_proxy: "direct.test" };
  assert.equal(proxyFor(new URL("https://api.test"), { env })?.host, "secure.test");
  assert.equal(proxyFor(new URL("http://api.test"), { env })?.host, "plain.test");
  assert.equal(proxyFor(new URL("https://direct.test"), { env, proxyUrl: "socks5://own.test" })?.host, "own.test");
});

Deno.test("proxyFor() refuses another scheme without quoting the password", () => {
  assert.throws(() => proxyFor(new URL("https://api.test"), { env: {}, proxyUrl: "ftp://me:hunter2@proxy.test" }), {
    message: "proxy-url must be an http, https or socks5 URL",
  });
});
