import assert from "node:assert/strict";
import { clusterTest } from "../support/cluster.ts";
import { until } from "../support/until.ts";

function podsIn(t) {
  const core = `/api/v1/namespaces/${t.namespace}`;
  const read = async (name) => (await t.api.request("GET", `${core}/pods/${name}`)).body;
  return {
    core,
    create: (name, container = {}, spec = {}) =>
      t.api.create(`${core}/pods`, {
        metadata: { name },
        spec: { containers: [{ name: "main", image: "example.com/app", ...container }], ...spec },
      }),
    remove: (name) => t.api.request("DELETE", `${core}/pods/${name}`),
    log: (name, query = "") => t.api.request("GET", `${core}/pods/${name}/log?${query}`),
    status: (name, holds) =>
      until(`pod ${name} has the status ${holds}`, async () => {
        const { status } = await read(name);
        return holds(status) && status;
      }),
    warning: (name) =>
      until(`pod ${name} has a warning`, async () => {
        const { body } = await t.api.request("GET", `${core}/events?fieldSelector=involvedObject.name=${name}`);
        return body.items.map(({ type, reason, message }) => `${type} ${reason}: ${message}`)[0];
      }),
  };
}

const isReady = ({ conditions }) => conditions.some(({ type, status }) => type === "Ready" && status === "True");
const isReported = ({ containerStatuses }) => containerStatuses;
const shell = (script) => ({ command: ["sh", "-c", script] });

clusterTest("the simulated node runs a pod, gives it no address, serves its log and lets it go", async (t) => {
  const pods = podsIn(t);
  await pods.create("web", shell("echo one; echo 'two'; echo three"));
  assert.equal((await pods.status("web", isReady)).podIP, undefined);
  assert.equal((await pods.log("web")).body, "one\ntwo\nthree\n");
  assert.equal((await pods.log("web", "tailLines=1")).body, "three\n");
  assert.equal((await pods.log("web", "previous=true")).status, 400);
  await pods.remove("web");
  await until("the pod is gone", async () => !await t.api.serves(`${pods.core}/pods/web`));
});

clusterTest("the simulated node crashes, fails a pull and fails a probe", async (t) => {
  const pods = podsIn(t);
  await pods.create("crash", shell("echo no database; exit 3"));
  await pods.create("pull", { image: "example.com/missing" });
  await pods.create("probe", { readinessProbe: { httpGet: { path: "/fail", port: 80 } } });

  const [crash] = (await pods.status("crash", isReported)).containerStatuses;
  assert.equal(crash.state.waiting.reason, "CrashLoopBackOff");
  assert.deepEqual([crash.restartCount, crash.lastState.terminated.exitCode], [3, 3]);
  assert.equal((await pods.log("crash", "previous=true")).body, "no database\n");
  assert.match(await pods.warning("crash"), /^Warning BackOff/);

  const pull = await pods.status("pull", isReported);
  assert.deepEqual([pull.phase, pull.containerStatuses[0].state.waiting.reason], ["Pending", "ImagePullBackOff"]);
  assert.match(await pods.warning("pull"), /^Warning Failed: Failed to pull image "example.com\/missing"/);

  const probe = await pods.status("probe", isReported);
  assert.deepEqual([probe.phase, isReady(probe)], ["Running", false]);
  assert.match(await pods.warning("probe"), /^Warning Unhealthy: Readiness probe failed/);
});

clusterTest("the simulated node ends pods that are not restarted, and runs init containers first", async (t) => {
  const pods = podsIn(t);
  const init = (script) => ({ initContainers: [{ name: "init", image: "example.com/init", ...shell(script) }] });
  await pods.create("done", shell("true"), { restartPolicy: "Never" });
  await pods.create("failed", { command: ["false"] }, { restartPolicy: "Never" });
  await pods.create("slow", shell("sleep 3600; exit 1"), { restartPolicy: "Never" });
  await pods.create("init-ok", {}, init("if probe; then exit 0; fi; exit 1"));
  await pods.create("init-crash", {}, init("exit 1"));

  const phases = {
    done: "Succeeded",
    failed: "Failed",
    slow: "Running",
    "init-ok": "Running",
    "init-crash": "Pending",
  };
  for (const [name, phase] of Object.entries(phases)) assert.equal((await pods.status(name, isReported)).phase, phase);
  const { initContainerStatuses, containerStatuses } = await pods.status("init-crash", isReported);
  assert.equal(initContainerStatuses[0].state.waiting.reason, "CrashLoopBackOff");
  assert.equal(containerStatuses[0].state.waiting.reason, "PodInitializing");
});

clusterTest("a pod waits for its Secret and its ConfigMap key, and starts once they are there", async (t) => {
  const pods = podsIn(t);
  await t.api.create(`${pods.core}/configmaps`, { metadata: { name: "env" } });
  await pods.create("mount", {}, { volumes: [{ name: "tls", secret: { secretName: "cert" } }] });
  await pods.create("env", { env: [{ name: "A", valueFrom: { configMapKeyRef: { name: "env", key: "a" } } }] });
  await pods.create("optional", { envFrom: [{ secretRef: { name: "absent", optional: true } }] });

  assert.equal(
    await pods.warning("mount"),
    'Warning FailedMount: MountVolume.SetUp failed for volume "tls" : secret "cert" not found',
  );
  assert.deepEqual((await pods.status("env", isReported)).containerStatuses[0].state.waiting, {
    reason: "CreateContainerConfigError",
    message: `couldn't find key a in ConfigMap ${t.namespace}/env`,
  });

  const certgen = { image: "example.com/kube-webhook-certgen", args: ["create", "--secret-name=cert"] };
  await pods.create("certgen", certgen, { restartPolicy: "Never" });
  await t.api.request("PATCH", `${pods.core}/configmaps/env`, { body: { data: { a: "1" } } });
  for (const name of ["mount", "env", "optional"]) await pods.status(name, isReady);
});

clusterTest("a pod that does not fit is unschedulable, and a freed host port goes to the next", async (t) => {
  const pods = podsIn(t);
  const port = { ports: [{ containerPort: 80, hostPort: 40_000 + parseInt(t.namespace.slice(-3), 16) }] };
  await pods.create("holder", port);
  await pods.status("holder", isReady);
  await pods.create("port", port);
  await pods.create("selector", {}, { nodeSelector: { disk: "none" } });
  await pods.create("cpu", { resources: { requests: { cpu: "1000" } } });

  for (const [name, why] of Object.entries({ port: /free ports/, selector: /selector/, cpu: /Insufficient cpu/ })) {
    const { conditions } = await pods.status(name, ({ conditions }) => conditions);
    assert.equal(conditions[0].reason, "Unschedulable");
    assert.match(conditions[0].message, why);
    assert.match(await pods.warning(name), /^Warning FailedScheduling/);
  }
  await pods.remove("holder");
  await pods.status("port", isReady);
});

clusterTest("a ReadWriteOnce claim serves one workload at a time", async (t) => {
  const pods = podsIn(t);
  await t.api.create(`${pods.core}/persistentvolumeclaims`, {
    metadata: { name: "data" },
    spec: { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } },
  });
  const volumes = [{ name: "data", persistentVolumeClaim: { claimName: "data" } }];
  const labels = { app: "old" };
  const template = { metadata: { labels }, spec: { volumes, containers: [{ name: "main", image: "example.com/a" }] } };
  const deployments = `/apis/apps/v1/namespaces/${t.namespace}/deployments`;
  await t.api.create(deployments, {
    metadata: { name: "old" },
    spec: { replicas: 2, selector: { matchLabels: labels }, template },
  });
  await t.kubectl(["rollout", "restart", "deployment/old"]);
  await t.kubectl(["rollout", "status", "deployment/old", "--timeout=90s"]);

  await pods.create("new", {}, { volumes });
  assert.match(await pods.warning("new"), /^Warning FailedAttachVolume: Multi-Attach error .* pod\(s\) old-/);
  await t.api.request("DELETE", `${deployments}/old`);
  await pods.status("new", isReady);
});

clusterTest("an account has its rights in its namespace and no others", async (t) => {
  const env = { KUBECONFIG: await t.account([{ apiGroups: [""], resources: ["configmaps"], verbs: ["list"] }]) };
  assert.match(await t.kubectl(["get", "configmaps"], { env }), /kube-root-ca.crt/);
  await assert.rejects(t.kubectl(["get", "configmaps", "-n", "default"], { env }), /forbidden/);
});
