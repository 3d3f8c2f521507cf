import assert from "node:assert/strict";
import { Masker } from "../../../lib/masking/masker.ts";
import { contextWith, object } from "../diff/support.ts";

const hidden = (number) => `<-- value not shown (#${number})`;
const secret = (fields) => object("v1/Secret", JSON.stringify(fields));

function maskerKnowing(...resources) {
  const masker = new Masker(contextWith().config);
  for (const resource of resources) masker.learn(resource);
  return masker;
}

Deno.test("values are numbered in key order, and equal ones share a number across the run", () => {
  const masker = maskerKnowing();
  assert.deepEqual(
    masker.resource(secret({ data: { c: "YQ==", b: "Yg==", a: "YQ==" } })),
    secret({ data: { a: hidden(1), b: hidden(2), c: hidden(1) } }),
  );
  assert.deepEqual(
    masker.resource(secret({ data: { a: "Yg==" }, stringData: "oops" })),
    secret({ data: { a: hidden(2) }, stringData: hidden(3) }),
  );
});

Deno.test("a Secret's copies of itself are masked, even short values and unreadable copies", () => {
  const annotations = {
    "kubectl.kubernetes.io/last-applied-configuration": '{"stringData":{"pin":"1234","old":"made-up-old"}}',
    "kapp.k14s.io/original": '{"stringData":{"pin":"12',
  };
  const masker = maskerKnowing();
  assert.deepEqual(Object.values(masker.resource(secret({ metadata: { annotations } })).metadata.annotations), [
    `{"stringData":{"old":"${hidden(1)}","pin":"${hidden(2)}"}}`,
    hidden(3),
  ]);
  assert.equal(masker.text("was made-up-old"), "was (value not shown)");
});

Deno.test("a value is hidden in other objects, so that a change to it still shows", () => {
  const masker = maskerKnowing(
    secret({ data: { a: btoa("made-up-one") }, stringData: { b: "made-up-two", pin: "918273" } }),
  );
  const settings = object("v1/ConfigMap", "data: {a: 'db://u:made-up-one@host', b: made-up-two, pin: 918273}");
  assert.deepEqual(masker.resource(settings).data, { a: `db://u:${hidden(1)}@host`, b: hidden(2), pin: hidden(3) });
});

Deno.test("text hides a value in each of its forms, and each long line of one", () => {
  const value = 'p@ss "<word>"\n';
  const masker = maskerKnowing(secret({ stringData: { value, key: "first line of a made-up key\nsecond" } }));
  const forms = [
    value.trim(),
    btoa(value),
    'p@ss \\"<word>\\"\\n',
    'p@ss \\"\\u003cword\\u003e\\"',
    encodeURIComponent(value),
  ];
  for (const form of [...forms, "first line of a made-up key"]) {
    assert.equal(masker.text(`[${form}]`), "[(value not shown)]");
  }
});

Deno.test("overlapping values leave nothing showing", () => {
  const masker = maskerKnowing();
  masker.learnValues(["abcdefgh", "fghijklm", "abcdef"]);
  assert.equal(masker.text("-abcdefghijklm-abcdef"), "-(value not shown)-(value not shown)");
});

Deno.test("short and common values, and names, are hidden only in the Secret", () => {
  const stringData = { port: "5432", host: "localhost", service: "checkout" };
  const masker = maskerKnowing(
    secret({ stringData, data: { on: btoa("true") } }),
    object("v1/Service", "metadata: {name: checkout}"),
  );
  assert.equal(masker.text("checkout on localhost:5432 true"), "checkout on localhost:5432 true");
});

Deno.test("a user's mask rule is honoured", () => {
  const { config } = contextWith(
    "diffMaskRules: [{path: [spec, keys], resourceMatchers: [customResourceMatcher: {}]}]",
  );
  const masker = new Masker(config);
  const vault = object("example.test/v1/Vault", "spec: {keys: {a: {b: made-up-key}}, size: 1}");
  assert.deepEqual(masker.resource(vault).spec, { keys: { a: hidden(1) }, size: 1 });
  assert.equal(masker.text("made-up-key"), "(value not shown)");
});
