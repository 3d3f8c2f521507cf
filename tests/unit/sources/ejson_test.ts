import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { KappError } from "../../../lib/base/errors.ts";
import { fixturePath } from "../../support/paths.ts";
import { configMap, directoryOf, load, refusal } from "./loading.ts";

const FILE = fixturePath("input", "secrets.ejson");
const TEXT = readFileSync(FILE, "utf8");
const { _public_key: PUBLIC_KEY, kubernetes_secrets: { database } } = JSON.parse(TEXT);
const PRIVATE_KEY = readFileSync(fixturePath("input", "ejson-keys", PUBLIC_KEY), "utf8");
const BOX = database.data.password;
const NO_KEYS = { EJSON_KEYDIR: fixturePath("input", "absent") };
const env = { ...NO_KEYS, KAPP_EJSON_KEY: PRIVATE_KEY };

const keySources = {
  EJSON_KEYDIR: { env: { EJSON_KEYDIR: fixturePath("input", "ejson-keys") }, ejsonClusterKey: assert.fail },
  KAPP_EJSON_KEY: { env, ejsonClusterKey: assert.fail },
  "the cluster, past a key for another file": {
    env: { ...NO_KEYS, KAPP_EJSON_KEY: "1".repeat(64) },
    ejsonClusterKey: (key) => Promise.resolve(key === PUBLIC_KEY ? PRIVATE_KEY : undefined),
  },
};
for (const [name, options] of Object.entries(keySources)) {
  Deno.test(`a value that the real ejson wrote opens with a key from ${name}`, async () => {
    const data = { user: btoa("shop"), password: btoa("secret") };
    assert.deepEqual((await load([FILE], options)).manifests, [{
      resource: { apiVersion: "v1", kind: "Secret", metadata: { name: "database" }, type: "Opaque", data },
      origin: { source: `file '${FILE}'`, document: 1, line: 4 },
      decrypted: ["secret"],
    }]);
  });
}

Deno.test("a missing ejson key is named, with every place that was tried", async () => {
  const message = await refusal([FILE], {
    env: { ...NO_KEYS, KAPP_EJSON_KEY: "hunter2" },
    ejsonClusterKey: () => Promise.reject(new KappError("forbidden")),
    ejsonClusterKeyPlace: "the cluster",
  });
  assert.match(
    message,
    new RegExp(`public key ${PUBLIC_KEY}; looked in file '.*absent.*\\(no such file or directory\\)`),
  );
  assert.match(message, /KAPP_EJSON_KEY \(not 64 hexadecimal digits\), the cluster \(forbidden\)$/);
});

Deno.test("ejson is found in a directory, except under compat, where it must be named", async () => {
  using directory = directoryOf({ "secrets.ejson": TEXT });
  assert.deepEqual((await load([directory.path], { env })).names, ["database"]);
  const { names, warnings } = await load([directory.path], { env, ejsonInDirectories: false });
  assert.deepEqual(names, []);
  assert.match(warnings.join(), /secrets.ejson': with --compat/);
  assert.deepEqual((await load([FILE, "-"], { env, ejsonInDirectories: false, input: TEXT })).names, [
    "database",
    "database",
  ]);
});

const entries = [
  ["a value left in the clear", { ...database, data: { a: "hunter2" } }, /data.a' is not encrypted/],
  ["a damaged value", { ...database, data: { a: BOX.replace("iJLN", "AAAA") } }, /cannot be decrypted/],
  ["a number", { ...database, data: { a: 1 } }, /is not a string/],
  ["two values for one key", { ...database, data: { a: BOX, _a: "x" } }, /gives the key 'a' a second value/],
  ["ciphertext under a plain key", { ...database, data: { _a: BOX } }, /'data.a' to be decrypted/],
  ["spaces around the type", { ...database, _type: "Opaque " }, /_type' has spaces/],
  ["a missing type", { data: {} }, /_type' is missing/],
];
for (const [name, entry, expected] of entries) {
  Deno.test(`ejson refuses ${name}`, async () => {
    const input = JSON.stringify({ _public_key: PUBLIC_KEY, kubernetes_secrets: { entry } });
    const message = await refusal(["-"], { env, input });
    assert.match(message, expected);
    assert.doesNotMatch(message, /hunter2/);
  });
}

Deno.test("ejson refuses another layout, and a public key that is a path", async () => {
  assert.match(await refusal(["-"], { env, input: TEXT.replace("kubernetes_", "") }), /a map 'kubernetes_secrets'/);
  assert.match(await refusal(["-"], { env, input: TEXT.replace(PUBLIC_KEY, "../key") }), /64 hexadecimal digits/);
});

Deno.test("an ejson value in an ordinary manifest is refused unless it is meant for the cluster", async () => {
  const data = `data: {a: "${BOX}"}`;
  assert.match(await refusal(["-"], { input: configMap("a") + data }), /it is ejson ciphertext/);
  const input = `${configMap("a")}  annotations: {kapp-deno/allow-ciphertext: ""}\n${data}`;
  assert.equal((await load(["-"], { input })).manifests[0].resource.data.a, BOX);
});
