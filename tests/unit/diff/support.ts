import { readFileSync } from "node:fs";
import type { Resource } from "../../../lib/resource/resource.ts";
import { mergeConfigs, splitConfig } from "../../../lib/rules/parse_config.ts";
import { parseJson } from "../../../lib/base/json.ts";
import { readYamlValue } from "../../../lib/yaml/read.ts";
import { fixturePath } from "../../support/paths.ts";

/** Frozen at every depth, so that code which changes its input fails. */
export function frozen<T>(value: T): T {
  if (typeof value === "object" && value !== null) Object.values(Object.freeze(value)).forEach(frozen);
  return value;
}

/** An object named `shop` of the kind `[group/]version/Kind`, with further fields given as YAML. */
export function object(type: string, yaml = "{}"): Resource {
  const slash = type.lastIndexOf("/");
  const fields = readYamlValue(yaml) as Partial<Resource>;
  const metadata = { name: "shop", ...fields.metadata };
  return frozen({ apiVersion: type.slice(0, slash), kind: type.slice(slash + 1), ...fields, metadata });
}

export function asInput(resource: Resource) {
  return { resource, origin: { source: "file 'app.yml'", document: 2 } };
}

/** The built-in rules and then those given as YAML, with no ytt to run. */
export function contextWith(yaml = "{}") {
  const { userConfigs } = splitConfig([asInput(object("kapp.k14s.io/v1alpha1/Config", yaml))]);
  const ytt = () => {
    throw new Error("ytt was not expected to run");
  };
  return { config: mergeConfigs(userConfigs), ytt };
}

/** A manifest, and what Kubernetes 1.34 made of it. `fixtures/state/README.md` says who wrote what. */
export function captured(name: string) {
  const text = readFileSync(fixturePath("state", `${name}.json`), "utf8");
  return frozen(parseJson(text) as { manifest: Resource; live: Resource });
}
