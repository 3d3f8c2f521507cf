import assert from "node:assert/strict";
import { clusterTest } from "../support/cluster.ts";

const app = (regex: string, value: string) => `
apiVersion: kapp.k14s.io/v1alpha1
kind: Config
diffAgainstExistingFieldExclusionRules:
- {path: [data, {regex: '${regex}'}], resourceMatchers: [allMatcher: {}]}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: settings
  annotations: {kapp-deno/ready-when: "self.data.colour.matches('^(?!grey)')"}
data: {colour: ${value}}
`;

clusterTest("patterns run from the input, a plan file and a revision, each with one warning", async (t) => {
  async function warnings(...args: string[]) {
    const { code, stdout, stderr } = await t.kapp(args);
    assert.equal(code, 0, stderr);
    assert.doesNotMatch(stdout, /RE2/);
    return stderr.split("\n").filter((line) => line.includes("not RE2")).map((line) =>
      /(In|The CEL in) \S+ \S+/.exec(line)[0]
    );
  }
  const cel = "The CEL in annotation 'kapp-deno/ready-when'";

  t.write("app.yml", app("^(?!colour)", "red"));
  assert.deepEqual(await warnings("deploy", "-a", "shop", "-f", "app.yml", "-y"), ["In file 'app.yml'", cel]);
  t.write("app.yml", app("(?i)^SIZE", "blue"));
  assert.deepEqual(await warnings("plan", "-a", "shop", "-f", "app.yml", "--out", "shop.plan"), [cel]);
  assert.deepEqual(await warnings("show", "shop.plan"), []);
  assert.deepEqual(await warnings("apply", "shop.plan", "-y"), [cel]);
  assert.deepEqual(await warnings("rollback", "-a", "shop", "-y"), ["In a stored", cel]);
  assert.equal((await t.get("configmap", "settings")).data.colour, "red");

  t.write("app.yml", app("(", "green"));
  const { code, stderr } = await t.kapp(["deploy", "-a", "shop", "-f", "app.yml", "-y"]);
  assert.equal(code, 1);
  assert.match(stderr, /file 'app.yml'.*ExclusionRules\[0\] to be valid:\s+Invalid regex '\('/s);
});
