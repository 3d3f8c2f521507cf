import assert from "node:assert/strict";
import { chosenLegs } from "../../../scripts/matrix/legs.ts";
import { checkedVersion, isAtLeast } from "../../../scripts/sandbox/kubernetes_version.ts";

Deno.test("chosenLegs() gives every leg, or those that --only names", () => {
  const names = (only?: string[]) => chosenLegs(only).map(({ name }) => name);
  assert.deepEqual(names(), ["1.25", "1.29", "1.34", "node"]);
  assert.deepEqual(names(["node,1.25", "1.25"]), ["1.25", "node"]);
  for (const bad of ["1.30", "", "1.25,"]) assert.throws(() => names([bad]), /The legs are 1.25, 1.29, 1.34, node/);
});

Deno.test("isAtLeast() compares minor versions as numbers", () => {
  assert.deepEqual(["1.9", "1.29", "1.30", "1.100"].map((version) => isAtLeast(version, "1.30")), [
    false,
    false,
    true,
    true,
  ]);
});

Deno.test("checkedVersion() takes only a minor version that the sandbox can run", () => {
  assert.equal(checkedVersion("1.25", "--kubernetes"), "1.25");
  for (const bad of ["1.24", "1.3", "v1.29", "1.29.4", "../1.29", ""]) {
    assert.throws(() => checkedVersion(bad, "--kubernetes"), /--kubernetes must be a minor version from 1.25 on/);
  }
});
