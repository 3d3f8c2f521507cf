import assert from "node:assert/strict";
import { isApiError } from "../../../lib/kube/errors.ts";
import { linesOf } from "../../../lib/kube/api/lines.ts";
import { ServerClock } from "../../../lib/kube/transport/server_clock.ts";
import { refusalIn, retryAfter, warningsIn } from "../../../lib/kube/transport/status.ts";

const cases = [
  ["the API server's own 404", 404, '{"kind":"Status","apiVersion":"v1","code":404,"message":"gone"}', 404, /^gone$/],
  ["a group that is not served", 404, "404 page not found\n", 404, /could not find the requested resource/],
  ["a gateway's 404 as no answer at all", 404, "default backend - 404", undefined, /Expected an answer from a Kub/],
  ["a redirect to a login page", 302, "", undefined, /answered 302 Found/],
  ["a gateway's 502", 502, "upstream is down", 502, /502 Bad Gateway: upstream is down/],
];
for (const [name, status, text, code, message] of cases) {
  Deno.test(`refusalIn() reads ${name}`, () => {
    const error = refusalIn({ status, text, headers: { "content-type": "text/plain" } });
    assert.equal(isApiError(error) ? error.code : undefined, code);
    assert.match(error.message, message);
  });
}

Deno.test("warningsIn() splits joined headers and undoes their quoting", () => {
  assert.deepEqual(warningsIn({ warning: '299 - "field \\"a\\", b", 299 - "caf\xc3\xa9"' }), ['field "a", b', "café"]);
});

Deno.test("retryAfter() reads seconds, and takes nonsense or a past date for no pause", () => {
  const values = ["2", "soon", undefined, "Mon, 01 Jan 2001 00:00:00 GMT"];
  assert.deepEqual(values.map((value) => retryAfter({ "retry-after": value })), [2000, 0, 0, 0]);
});

Deno.test("linesOf() joins lines and characters that are split between chunks", async () => {
  const chunks = ReadableStream.from([...new TextEncoder().encode("é1\n\nlast")].map((byte) => Uint8Array.of(byte)));
  assert.deepEqual((await Array.fromAsync(linesOf(chunks))).flat(), ["é1", "", "last"]);
});

Deno.test("ServerClock follows a skewed server, and is not misled by a slow answer", () => {
  const clock = new ServerClock();
  const skew = () => Math.round((clock.now() - Date.now()) / 60_000);
  clock.observe(new Date(3600_000).toUTCString(), { sentAt: 0, receivedAt: 50 });
  assert.equal(skew(), 60);
  clock.observe(new Date(3600_000).toUTCString(), { sentAt: 0, receivedAt: 600_000 });
  assert.equal(skew(), 60);
});
