import assert from "node:assert/strict";
import { parseChangeFilter, passesChangeFilter } from "../../../lib/resource/change_filter.ts";
import { buildFilter, passesFilter } from "../../../lib/resource/filter.ts";

const NOW = Date.parse("2030-01-01T12:00:00Z");
const object = (kind, metadata) => ({ apiVersion: "v1", kind, metadata });
const RESOURCES = [
  object("Namespace", { name: "east" }),
  object("Secret", { name: "web-keys", namespace: "east", labels: { tier: "web", live: "1" } }),
  object("ConfigMap", { name: "web-config", namespace: "west", labels: { tier: "web" } }),
  object("ConfigMap", { name: "db", namespace: "east", creationTimestamp: "2030-01-01T11:59:00Z" }),
];
const ALL = "east web-keys web-config db";

for (
  const [flags, expected] of [
    [{ kinds: [], age: "", json: "" }, ALL],
    [{ kinds: ["Secret", "Namespace"] }, "east web-keys"],
    [{ kinds: ["secret"] }, ""],
    [{ names: ["web%"] }, "web-keys web-config"],
    [{ names: ["*config"] }, "web-config"],
    [{ names: ["%-%"] }, "web-keys web-config"],
    [{ names: ["%"] }, ALL],
    [{ names: ["w%g", "web.keys", "!db"] }, ""],
    [{ kinds: ["ConfigMap"], namespaces: ["east"] }, "db"],
    [{ kindNames: ["Secret/web-keys", "ConfigMap/web%"] }, "web-keys"],
    [{ kindNamespaces: ["Namespace/", "ConfigMap/west"] }, "east web-config"],
    [{ kindNsNames: ["Namespace//east"] }, "east"],
    [{ labels: ["tier=web", "live=1"] }, "web-keys web-config"],
    [{ labels: ["tier=web,live=1"] }, "web-keys"],
    [{ age: "1h+" }, "east web-keys web-config"],
    [{ age: "1h-" }, "db"],
    [{ json: "{}" }, ""],
    [{ json: '{"resource":{}}' }, ALL],
    [{ json: '{"OR":[{"resource":{"NAMES":["db"]}},{"resource":{"labels":["live"]}}]}' }, "web-keys db"],
    [{ json: '{"resource":{"createdAtAfterTime":"2030-01-01T12:00:00+01:00"}}' }, "db"],
    [{ json: '{"not":{"resource":{"kinds":["Secret"]}},"resource":{"namespaces":["east"]}}' }, "db"],
    [{ json: '{"resource":{"namespaces":["east"]}}', kinds: ["Secret"] }, "web-keys"],
  ]
) {
  Deno.test(`the filter ${JSON.stringify(flags)} passes [${expected}], also once saved as JSON`, () => {
    const { filter } = JSON.parse(JSON.stringify({ filter: buildFilter(flags) }));
    assert.equal(
      RESOURCES.filter((r) => passesFilter(filter, r, { now: NOW })).map((r) => r.metadata.name).join(" "),
      expected,
    );
  });
}

Deno.test("buildFilter() refuses what it would otherwise have to ignore", () => {
  for (
    const [flags, message] of [
      [{ json: '{"and":[{"resource":{"kind":["Secret"]}}]}' }, /Unknown key 'kind' in filter.and\[0\].resource/],
      [{ json: '{"not":{},"NOT":{}}' }, /'not' to appear once/],
      [{ json: '{"resource":{"kinds":"Secret"}}' }, /filter.resource.kinds to be a list/],
      [{ json: '{"resource":{"names":[1]}}' }, /list of strings/],
      [{ json: '{"resource":{"createdAtAfterTime":"May 1"}}' }, /createdAtAfterTime to be a time/],
      [{ json: "null" }, /filter to be a JSON object/],
      [{ json: "nope" }, /not valid JSON/],
      [{ json: '{"not":'.repeat(5000) + "{}" + "}".repeat(5000) }, /levels deep/],
      [{ labels: ["=="] }, /^Parsing label selector failed: found '=='/],
      [{ labels: [""] }, /non-empty/],
      [{ age: "1h" }, /^Expected age filter/],
      [{ age: "1d+" }, /^Expected age filter/],
    ]
  ) assert.throws(() => buildFilter(flags), { name: "InputError", message });
});

const [, secret, configMap] = RESOURCES;
const CHANGES = [
  { op: "add", newResource: configMap },
  { op: "update", newResource: secret, existingResource: secret },
  { op: "delete", existingResource: configMap },
];

for (
  const [json, expected] of [
    ["", "add update delete"],
    ["{}", "add update delete"],
    ['{"ops":["add","update"]}', "add update"],
    ['{"ops":["create"]}', ""],
    ['{"ops":[]}', ""],
    ['{"not":{"ops":["delete"]}}', "add update"],
    ['{"newResource":{"kinds":["ConfigMap"]}}', "add"],
    ['{"newResource":{"kinds":["ConfigMap"]},"existingResource":{"kinds":["ConfigMap"]}}', "add delete"],
    ['{"newResource":{"kinds":["Secret"]},"existingResource":{"labels":["!live"]}}', "delete"],
    ['{"ops":["update"],"existingResource":{"kinds":["ConfigMap"]}}', ""],
  ]
) {
  Deno.test(`the diff filter '${json}' passes [${expected}]`, () => {
    const filter = parseChangeFilter(json);
    assert.equal(
      CHANGES.filter((change) => passesChangeFilter(filter, change)).map(({ op }) => op).join(" "),
      expected,
    );
  });
}

Deno.test("parseChangeFilter() refuses bad JSON, keys and ops", () => {
  assert.throws(() => parseChangeFilter('{"ops":'), { name: "InputError", message: "unexpected end of JSON input" });
  assert.throws(() => parseChangeFilter('{"op":["add"]}'), /Unknown key 'op' in diff filter/);
  assert.throws(() => parseChangeFilter('{"not":{"ops":["delet"]}}'), /Unknown op 'delet' in diff filter.not.ops/);
});
