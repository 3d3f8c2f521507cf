// The JSON of a revision: the whole app as of one successful change.
import { stringifyJson } from "../base/json.ts";
import type { Manifest } from "../resource/manifest.ts";
import type { Config } from "../rules/config.ts";
import type { Settings } from "../model/settings.ts";
import { fields, flag, list, oneOf, read, readJson, readVersion } from "./codec.ts";
import { config } from "./config.ts";
import { manifest } from "./manifest.ts";

const VERSION = 1;

export type Revision = {
  /** In their final namespaces, and under their bare names if versioned. */
  manifests: Manifest[];
  userConfigs: Config[];
  labelling: Settings["labelling"];
};

const labelling = fields<Revision["labelling"]>({
  labelScoping: ["labelScoping", oneOf("auto", "always")],
  defaultLabelScopingRules: ["defaultLabelScopingRules", flag],
});

const revision = fields<Revision>({
  manifests: ["manifests", list(manifest)],
  userConfigs: ["userConfigs", list(config)],
  labelling: ["labelling", labelling],
});

export function encodeRevision(value: Revision): string {
  return stringifyJson({ version: VERSION, ...revision.write(value) as object });
}

/** @throws {FormatError} */
export function decodeRevision(json: string): Revision {
  const stored = readJson(json);
  readVersion(stored, VERSION);
  return read(revision, stored);
}
