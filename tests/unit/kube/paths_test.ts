import assert from "node:assert/strict";
import * as fc from "fast-check";
import { CONFIG_MAP, NAMESPACE, REPLICA_SET } from "../../../lib/kube/known_types.ts";
import { collectionPath, objectPath, query } from "../../../lib/kube/api/paths.ts";
import { InputError } from "../../../lib/base/errors.ts";

Deno.test("paths name the group, the namespace where the kind has one, and the escaped name", () => {
  assert.equal(collectionPath(REPLICA_SET), "/apis/apps/v1/replicasets");
  assert.equal(objectPath(NAMESPACE, { namespace: "ignored", name: "shop" }), "/api/v1/namespaces/shop");
  assert.equal(
    objectPath(CONFIG_MAP, { namespace: "shop", name: "a:b?c#d é" }),
    "/api/v1/namespaces/shop/configmaps/a%3Ab%3Fc%23d%20%C3%A9",
  );
});

for (const text of ["", ".", "..", "a/b", "../secrets/x", "%2e%2e"]) {
  Deno.test(`objectPath() refuses ${JSON.stringify(text)} as a name or a namespace`, () => {
    assert.throws(() => objectPath(CONFIG_MAP, { namespace: "shop", name: text }), InputError);
    assert.throws(() => objectPath(CONFIG_MAP, { namespace: text, name: "x" }), InputError);
  });
}

Deno.test("a name is either refused or is exactly the last segment that the server sees", async () => {
  const names = fc.string({ unit: fc.constantFrom(..."./%?#\\ \n\0a2eé") });
  const property = fc.property(names, (name) => {
    let path;
    try {
      path = objectPath(CONFIG_MAP, { namespace: "shop", name });
    } catch (error) {
      return assert.ok(error instanceof InputError);
    }
    const seen = decodeURIComponent(new URL(path, "https://cluster.test").pathname);
    assert.deepEqual(seen.split("/"), ["", "api", "v1", "namespaces", "shop", "configmaps", name]);
  });
  await fc.assert(property, { seed: 1, numRuns: 500 });
});

Deno.test("query() escapes values and leaves out what is not set", () => {
  assert.equal(query({ a: "x=1&y", b: undefined, c: "", d: false, e: 0 }), "?a=x%3D1%26y&e=0");
});
