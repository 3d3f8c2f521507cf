import assert from "node:assert/strict";
import { get } from "node:http";
import { ASSETS } from "../../../lib/web/assets.ts";
import { serveUi } from "../../../lib/web/server.ts";
import { batcher } from "../../../lib/web/streams.ts";

const settings = (data) => ({ apiVersion: "v1", kind: "ConfigMap", metadata: { name: "settings" }, data });
const PLAN = {
  apps: [{ name: "shop", namespace: "shop" }],
  changes: [{
    ref: { apiVersion: "v1", kind: "ConfigMap", namespace: "shop", name: "settings" },
    op: "update",
    before: settings({ size: "small" }),
    after: settings({ size: "large" }),
  }],
  graph: { groups: [], waitsFor: [[]] },
};

function serverTest(name, body) {
  Deno.test(`the UI server ${name}`, async () => {
    const stop = new AbortController();
    const { url, finished } = await serveUi({ plan: PLAN, signal: stop.signal });
    try {
      await body(new URL(url));
    } finally {
      stop.abort();
      await finished;
    }
  });
}

/** `fetch` would not let a test choose the Host header. */
function ask(url, options = {}) {
  return new Promise((resolve, reject) => {
    get(url, { agent: false, ...options }, (response) => response.resume().on("end", () => resolve(response)))
      .on("error", reject);
  });
}

serverTest("is on loopback, and opens on the plan that it was given", async (url) => {
  assert.match(url.href, /^http:\/\/127\.0\.0\.1:\d+\/[\w-]{32}\/#\/plan$/);
  const { rows } = await (await fetch(new URL("api/plan/0", url))).json();
  assert.deepEqual(rows.filter(({ mark }) => mark !== " "), [
    { mark: "-", text: "  size: small" },
    { mark: "+", text: "  size: large" },
  ]);
});

serverTest("needs the whole token for everything", async (url) => {
  const token = url.pathname.slice(1, -1);
  for (const file of ["", "main.js", "style.css", "api/session", "api/plan"]) {
    assert.equal((await ask(new URL(file, url))).statusCode, 200, file);
    for (const prefix of ["/", `/${token.slice(0, -1)}/`, `/${token}x/`, `/x/${token}/`]) {
      assert.equal((await ask(new URL(prefix + file, url))).statusCode, 403, prefix + file);
    }
  }
});

serverTest("restores the closing slash of a trimmed URL", async (url) => {
  assert.equal((await ask(new URL(url.pathname.slice(0, -1), url))).headers.location, url.pathname);
});

serverTest("answers to loopback names only, on any port", async (url) => {
  const hosts = { "localhost:9000": 200, "[::1]:9000": 200, "shop.example": 403, "localhost.shop.example": 403 };
  for (const [host, status] of Object.entries(hosts)) {
    assert.equal((await ask(url, { headers: { host } })).statusCode, status, host);
  }
});

serverTest("only reads", async (url) => {
  for (const method of ["POST", "PUT", "PATCH", "DELETE"]) assert.equal((await ask(url, { method })).statusCode, 405);
});

serverTest("sends a strict policy with pages, data, refusals and misses", async (url) => {
  for (const [path, status] of [["", 200], ["api/plan", 200], ["/", 403], ["api/apps", 404], ["api/plan/1", 404]]) {
    const { statusCode, headers } = await ask(new URL(path, url));
    assert.equal(statusCode, status, path);
    assert.match(headers["content-security-policy"], /^default-src 'none'; script-src 'self'; style-src 'self';/);
    assert.equal(headers["referrer-policy"], "no-referrer");
    assert.equal(headers["cache-control"], "no-store");
  }
});

serverTest("says so when its port is taken", async (url) => {
  const second = serveUi({ plan: PLAN, port: Number(url.port), signal: new AbortController().signal });
  await assert.rejects(second, { name: "KappError", message: new RegExp(`^Listening on ${url.host}: .*in use`) });
});

Deno.test("every script of the page is served", () => {
  const files = [...Deno.readDirSync(new URL("../../../lib/web/page", import.meta.url))].map(({ name }) => name);
  const scripts = (names) => names.filter((name) => name.endsWith(".js")).sort();
  assert.deepEqual(scripts([...ASSETS.keys()]), scripts(files));
});

Deno.test("batcher() keeps the newest items when the reader lags", async () => {
  const sent = [];
  const batch = batcher((items) => Promise.resolve(void sent.push(items)), 3);
  for (let line = 1; line <= 20; line++) batch.push(line);
  await batch.drained();
  assert.deepEqual(sent, [[18, 19, 20]]);
});
