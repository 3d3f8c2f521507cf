import assert from "node:assert/strict";
import { once } from "node:events";
import net from "node:net";
import { gzipSync } from "node:zlib";
import { configMap, load, refusal } from "./loading.ts";

function serve(handler) {
  const stop = new AbortController();
  const server = Deno.serve({ hostname: "127.0.0.1", port: 0, signal: stop.signal, onListen() {} }, handler);
  const close = () => (stop.abort(), server.finished);
  return { host: `127.0.0.1:${server.addr.port}`, [Symbol.asyncDispose]: close };
}

Deno.test("a URL's credentials are sent to its own server only, and are not shown", async () => {
  const seen = [];
  await using other = serve((
    request,
  ) => (seen.push(request.headers.get("authorization")), new Response(configMap("a"))));
  await using first = serve((request) => {
    seen.push(request.headers.get("authorization"), new URL(request.url).search);
    return Response.redirect(`http://${other.host}/`);
  });
  const { files, names } = await load([`http://ci:hunter%402@${first.host}/app.yml?token=hunter2`]);
  assert.deepEqual(names, ["a"]);
  assert.equal(files[0].source, `HTTP URL 'http://${first.host}/app.yml?<redacted>'`);
  assert.deepEqual(seen, [`Basic ${btoa("ci:hunter@2")}`, "?token=hunter2", null]);
});

Deno.test("a failed request names its cause and no credential", async () => {
  await using server = serve(({ url }) =>
    url.includes("loop") ? Response.redirect(url) : new Response("hunter2", { status: 404 })
  );
  const closed = serve(() => new Response());
  await closed[Symbol.asyncDispose]();
  const cases = [
    [`http://${server.host}/a.yml`, /^Requesting URL 'http:\/\/127.0.0.1:\d+\/a.yml': 404 Not Found$/],
    [`http://ci:hunter2@${server.host}/loop?key=hunter2`, /redirect/i],
    [`http://ci:hunter2@${closed.host}/?key=hunter2`, /refused/i],
    [`http://ci:hunter2/x@${closed.host}/`, /must be percent-encoded/],
    [`ftp://ci:hunter2@${closed.host}/a.yml`, /only http:\/\/ and https:\/\//],
  ];
  for (const [url, expected] of cases) {
    const message = await refusal([url]);
    assert.match(message, expected);
    assert.doesNotMatch(message, /hunter2/);
  }
});

Deno.test("a body that stalls, or never ends, meets a limit", async () => {
  const chunk = new Uint8Array(2 ** 20);
  await using server = serve(({ url }) =>
    new Response(new ReadableStream(url.endsWith("stall") ? {} : { pull: (stream) => stream.enqueue(chunk) }))
  );
  assert.match(await refusal([`http://${server.host}/stall`], { urlTimeout: 50 }), /not finished within 50ms$/);
  assert.match(await refusal([`http://${server.host}/endless`]), /limit of 128 MiB$/);
});

Deno.test("a body that is cut short is not taken for the whole file", async () => {
  using listener = Deno.listen({ hostname: "127.0.0.1", port: 0 });
  const message = refusal([`http://127.0.0.1:${listener.addr.port}/`]);
  const connection = await listener.accept();
  await connection.read(new Uint8Array(4096));
  await connection.write(new TextEncoder().encode(`HTTP/1.1 200 OK\r\nContent-Length: 999\r\n\r\n${configMap("a")}`));
  connection.close();
  assert.match(await message, /^Requesting URL/);
});

Deno.test("a compressed body is unpacked", async () => {
  await using server = serve(() =>
    new Response(gzipSync(configMap("a")), { headers: { "content-encoding": "GZIP", "policy": "x".repeat(20_000) } })
  );
  assert.deepEqual((await load([`http://${server.host}/`])).names, ["a"]);
});

Deno.test("a proxy is asked for a plain URL without a tunnel", async () => {
  const seen = [];
  await using proxy = serve(({ method, url, headers }) => {
    seen.push([method, url, headers.get("proxy-authorization")]);
    return new Response(configMap("a"));
  });
  for (const variable of ["HTTP_PROXY", "ALL_PROXY"]) {
    const { names } = await load(["http://files.test/a.yml"], { env: { [variable]: `http://me:pw@${proxy.host}` } });
    assert.deepEqual([names, seen.pop()], [["a"], ["GET", "http://files.test/a.yml", `Basic ${btoa("me:pw")}`]]);
  }
});

Deno.test("a body of no stated length is whole after a close, and not after a reset", async () => {
  const server = net.createServer((socket) =>
    socket.once("data", (request) =>
      socket.write(`HTTP/1.0 200 OK\r\n\r\n${configMap("a")}`, () => {
        if (request.includes("reset")) setTimeout(() => socket.resetAndDestroy(), 50);
        else socket.end();
      }))
  );
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${server.address().port}`;
  try {
    assert.deepEqual((await load([`${url}/whole`])).names, ["a"]);
    assert.match(await refusal([`${url}/reset`]), /connection reset$/);
  } finally {
    server.close();
  }
});
