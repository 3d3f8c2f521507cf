// A wait ends on the state that the resource really reached.
import assert from "node:assert/strict";
import { installWidgets } from "../support/api.ts";
import { deployment, job, widget, workload } from "../support/manifests.ts";
import { until } from "../support/until.ts";
import { appTest, fails, newApp } from "../support/workflow.ts";

const shell = (script: string) => ({ command: ["sh", "-c", script] });

appTest("a Job that is removed as it ends is judged by how it ended", async (app) => {
  const fleeting = (
    script: string,
  ) => [job("once", { container: shell(script), spec: { ttlSecondsAfterFinished: 0 } })];
  await app.deploy(fleeting("echo fine"));
  await until("the Job is gone", async () => (await app.diff(fleeting("echo fine")))[0] === "create Job/once");
  await fails(app.deploy(fleeting("exit 4")), /BackoffLimitExceeded/);
});

appTest("a Job that somebody deletes while it runs is no success", async (app, api) => {
  const slow = job("slow", { container: shell("sleep 600") });
  const failed = fails(app.deploy([slow]), /job\/slow/);
  await until("the Job is awaited", () => app.emitted("observed").length > 0);
  await api.remove(slow);
  await failed;
});

appTest("a custom resource is awaited by its status, unless --wait-custom-resources=false", async (app, api, t) => {
  const group = await installWidgets(t);
  const sized = (size: string) => [widget(group, "one", { size })];
  const report = (observedGeneration: number, condition: object) =>
    api.edit(sized("")[0], { status: { observedGeneration, conditions: [condition] } }, { subresource: "status" });
  const awaited = () => until("it is awaited", () => app.emitted("observed").length > 0);

  await app.deploy(sized("1"));
  await report(1, { type: "Ready", status: "False", reason: "OutOfStock" });
  await fails(app.deploy(sized("2"), { waitTimeout: 1000 }), /Timed out[^]*OutOfStock/);
  await app.deploy(sized("3"), { waitCustomResources: false });

  // Ready, but about an earlier generation.
  await report(3, { type: "Ready", status: "True" });
  const stalled = fails(app.deploy(sized("4")), /BadSize/);
  await awaited();
  await report(4, { type: "Stalled", status: "True", reason: "BadSize" });
  await stalled;

  const deployed = app.deploy(sized("5"));
  await awaited();
  await report(5, { type: "Ready", status: "True" });
  await deployed;
});

appTest("pods that cannot start fail the wait early, unless --wait-fail-fast=false", async (_app, _api, t) => {
  const crashing = { container: shell("echo no licence file; exit 2") };
  const env = [{ name: "KEY", valueFrom: { secretKeyRef: { name: "absent", key: "key" } } }];
  const hopeless = [
    [workload("StatefulSet", "store", crashing), /store-0[^]*CrashLoopBackOff[^]*no licence file/],
    [workload("DaemonSet", "agent", { container: { image: "example.test/missing" } }), /ImagePullBackOff/],
    [deployment("web", { container: { env } }), /CreateContainerConfigError/],
  ] as const;

  const patient = await newApp(t, { name: "patient" });
  const stop = new AbortController();
  const waiting = patient.deploy([deployment("patient", crashing)], { waitFailFast: false, signal: stop.signal });
  const stopped = fails(waiting, /still waiting/);
  await until("its crash is known", () => JSON.stringify(patient.events).includes("Condition Ready is not True"));

  await Promise.all(hopeless.map(async ([manifest, words]) => {
    const app = await newApp(t, { name: manifest.metadata.name });
    assert.match(await fails(app.deploy([manifest]), words), /after a grace of/);
  }));
  stop.abort(new Error("It was still waiting"));
  await stopped;
});
