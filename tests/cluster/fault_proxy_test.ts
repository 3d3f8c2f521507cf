import assert from "node:assert/strict";
import { once } from "node:events";
import { connect } from "node:http2";
import { startFaultProxy } from "../../scripts/sandbox/fault_proxy.ts";
import { isWrite } from "../../scripts/sandbox/fault_rules.ts";
import { clusterTest } from "../support/cluster.ts";
import { until } from "../support/until.ts";

/** One request on a connection of its own. `status` is absent if no answer came. */
async function send(t, { server }, { method = "GET", path, body, signal }) {
  const session = connect(server, { ca: t.sandbox.ca }).on("error", () => {});
  const answer = { body: "", goaway: false };
  session.on("goaway", () => answer.goaway = true);
  await once(session, "connect");
  const stream = session.request({
    ":method": method,
    ":path": path,
    authorization: `Bearer ${t.sandbox.token}`,
    "content-type": "application/json",
  }, { signal, endStream: false });
  stream.on("response", (headers) => Object.assign(answer, { headers, status: headers[":status"] }));
  stream.on("data", (chunk) => answer.body += chunk).on("error", () => {}).end(body && JSON.stringify(body));
  await new Promise((resolve) => stream.on("close", resolve));
  session.destroy();
  return answer;
}

const configMaps = (t) => `/api/v1/namespaces/${t.namespace}/configmaps`;
const create = (t, name) => ({ method: "POST", path: configMaps(t), body: { metadata: { name } } });

clusterTest("the fault proxy settles a write before or after the server has it", async (t) => {
  const proxy = await t.proxy();
  const cases = [
    [{ type: "refuse", status: 429, retryAfter: 2 }, 429, false],
    [{ type: "refuse", status: 504, when: "after" }, 504, true],
    [{ type: "cut", when: "before" }, undefined, false],
    [{ type: "cut", when: "after" }, undefined, true],
    [{ type: "delay", duration: 10 }, 201, true],
    [{ type: "goaway" }, 201, true],
    [{ type: "hook", run: ({ body }) => t.api.create(configMaps(t), JSON.parse(body)) }, 409, true],
  ];
  for (const [index, [fault, status, stored]] of cases.entries()) {
    const rule = proxy.inject({ method: "POST", query: { dryRun: false }, times: 1, fault });
    const answer = await send(t, proxy, create(t, `case-${index}`));
    assert.deepEqual(
      [fault, answer.status, await t.api.serves(`${configMaps(t)}/case-${index}`), rule.hits],
      [fault, status, stored, 1],
    );
    assert.equal(answer.headers?.["retry-after"], fault.retryAfter?.toString());
    assert.equal(answer.goaway, fault.type === "goaway");
  }
  assert.deepEqual(proxy.requests.filter(isWrite).map(({ status }) => status), cases.map(([, status]) => status));
  await until("every request has ended", () => proxy.requests.every(({ start, end }) => end >= start));
});

clusterTest("the fault proxy cuts a body, stalls, and expires page tokens and watches", async (t) => {
  const proxy = await t.proxy();
  const path = configMaps(t);
  proxy.inject({ skip: 1, times: 1, fault: { type: "cut", when: "mid-body" } });
  const whole = await send(t, proxy, { path });
  const half = await send(t, proxy, { path });
  assert.equal(JSON.parse(whole.body).kind, "ConfigMapList");
  assert.ok(half.status === 200 && half.body.length > 0 && half.body.length < whole.body.length);

  proxy.reset();
  proxy.inject({ times: 1, fault: { type: "stall", when: "after" } });
  const abort = new AbortController();
  const stalled = send(t, proxy, { ...create(t, "stalled"), signal: abort.signal });
  await until("the server has the object", () => t.api.serves(`${path}/stalled`));
  assert.equal(proxy.requests[0].end, undefined);
  abort.abort();
  assert.equal((await stalled).status, undefined);

  proxy.inject({ fault: { type: "expire" } });
  assert.equal((await send(t, proxy, { path: `${path}?continue=token` })).status, 410);
  const watch = await send(t, proxy, { path: `${path}?watch=true` });
  assert.deepEqual([watch.status, JSON.parse(watch.body).object.code], [200, 410]);
});

clusterTest("the fault proxy's rules take turns", async (t) => {
  const proxy = await t.proxy({ rules: [429, 503].map((status) => ({ times: 1, fault: { type: "refuse", status } })) });
  for (const status of [429, 503, 200]) assert.equal((await send(t, proxy, { path: configMaps(t) })).status, status);
});

clusterTest("the fault proxy knows which rules did not fire as they said", async (t) => {
  const fault = { type: "delay", duration: 0 };
  for (
    const [rule, complaint] of [
      [{ method: "GET" }],
      [{ method: "PUT" }, /never fired: .*PUT/s],
      [{ method: "PUT", fires: "never" }],
      [{ method: "GET", fires: "never" }, /must never fire, and fired 1 times/],
      [{ method: "PUT", fires: "maybe" }],
    ]
  ) {
    using proxy = await startFaultProxy(t.sandbox, { rules: [{ ...rule, fault }] });
    await send(t, proxy, { path: configMaps(t) });
    proxy.reset();
    if (complaint) assert.throws(proxy.verify, complaint);
    else proxy.verify();
  }
});

clusterTest("kubectl works through an HTTP/1.1 proxy with a path prefix, and through a slow link", async (t) => {
  const proxy = await t.proxy({ http1: true, pathPrefix: "/k8s/local", roundTrip: 2 });
  const link = await t.link({ roundTrip: 2 });
  for (const { kubeconfig } of [proxy, link]) {
    assert.match(await t.kubectl(["get", "configmaps", "--kubeconfig", kubeconfig]), /kube-root-ca.crt/);
  }
  assert.match(proxy.server, /\/k8s\/local$/);
  assert.equal(proxy.requests.at(-1).path, configMaps(t));
  assert.ok(link.stats.bytesFromServer > 0);
});

clusterTest("a link cuts each connection after its allowance of bytes", async (t) => {
  await t.api.create(configMaps(t), { metadata: { name: "big" }, data: { text: "x".repeat(100_000) } });
  const link = await t.link({ cutEvery: 50_000 });
  assert.ok((await send(t, link, { path: `${configMaps(t)}/big` })).body.length < 50_000);
  assert.equal((await send(t, link, { path: `${configMaps(t)}/kube-root-ca.crt` })).status, 200);
  assert.deepEqual([link.stats.connections, link.stats.cuts], [2, 1]);
});
