// A plan as a file: one line of JSON that says how to read the rest, then the gzipped plan, encrypted if there is a key.
import { Buffer } from "node:buffer";
import { createCipheriv, createDecipheriv, createHash, randomBytes, scrypt } from "node:crypto";
import { gunzipSync, gzipSync } from "node:zlib";
import { parseJson, stringifyJson } from "../yaml/json.ts";
import { InputError } from "../resource/errors.ts";
import { matchesAny } from "../rules/matchers.ts";
import { mergeConfigs } from "../rules/parse_config.ts";
import { prepareRegexes } from "../rules/regexes.ts";
import { changesOf, joinPhases, type Phase, type Plan } from "../plan/plan.ts";

const FORMAT = "kapp-plan";
const VERSION = 1;
const CIPHER = "aes-256-gcm";
const TAG_BYTES = 16;
const LARGEST_PLAN = 1024 ** 3;

type Header = { format: string; version: number; sha256?: string; cipher?: string; salt?: string; nonce?: string };

export type PlanKey = { /** Encrypts and authenticates the file. */ key?: string };

export function holdsSecrets(plan: Plan): boolean {
  const { manifests, userConfigs } = plan;
  const { diffMaskRules } = mergeConfigs(userConfigs);
  return [...manifests.map(({ resource }) => resource), ...changesOf(plan).flatMap(({ live }) => live ?? [])]
    .some((resource) => diffMaskRules.some((rule) => matchesAny(rule.resourceMatchers, resource)));
}

function stretched(key: string, salt: string): Promise<Buffer> {
  return new Promise((resolve, reject) =>
    scrypt(key, salt, 32, (error, bytes) => error ? reject(error) : resolve(bytes))
  );
}

function checksum(bytes: Uint8Array): string {
  return createHash("sha256").update(bytes).digest("hex");
}

export async function encodePlan(plan: Plan, { key }: PlanKey = {}): Promise<Uint8Array> {
  const line = (fields: Partial<Header>): Buffer =>
    Buffer.from(`${JSON.stringify({ format: FORMAT, version: VERSION, ...fields })}\n`);
  if (!key && plan.manifests.some(({ decrypted }) => decrypted)) {
    throw new InputError("The plan holds decrypted values, which must not be written to disk in the clear", {
      hint: "Set KAPP_PLAN_KEY to encrypt the plan.",
    });
  }
  const payload = gzipSync(stringifyJson({ ...plan, phases: undefined, ...joinPhases(plan.phases) }));
  if (!key) return Buffer.concat([line({ sha256: checksum(payload) }), payload]);

  const [salt, nonce] = [randomBytes(16).toString("hex"), randomBytes(12).toString("hex")];
  const header = line({ cipher: CIPHER, salt, nonce });
  const cipher = createCipheriv(CIPHER, await stretched(key, salt), Buffer.from(nonce, "hex")).setAAD(header);
  return Buffer.concat([header, cipher.update(payload), cipher.final(), cipher.getAuthTag()]);
}

/** With a key, only a file that was written with the same key is accepted, so that nobody can put another in its place. */
export async function decodePlan(bytes: Uint8Array, { key }: PlanKey = {}): Promise<Plan> {
  const file = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength);
  const line = file.subarray(0, file.subarray(0, 1024).indexOf("\n") + 1);
  const header = readHeader(line);
  let payload = file.subarray(line.length);
  if (header.cipher && !key) throw new InputError("The plan is encrypted, and KAPP_PLAN_KEY is not set");
  if (!header.cipher && key) throw new InputError("The plan is not encrypted, so KAPP_PLAN_KEY cannot vouch for it");
  const damaged = new InputError(
    key ? "The plan is damaged, or was written with another KAPP_PLAN_KEY" : "The plan is damaged",
  );
  if (!key && header.sha256 !== checksum(payload)) throw damaged;
  try {
    if (key) {
      const decipher = createDecipheriv(CIPHER, await stretched(key, header.salt!), Buffer.from(header.nonce!, "hex"), {
        authTagLength: TAG_BYTES,
      });
      decipher.setAAD(line).setAuthTag(payload.subarray(-TAG_BYTES));
      payload = Buffer.concat([decipher.update(payload.subarray(0, -TAG_BYTES)), decipher.final()]);
    }
    const { changes, graph, ...plan } = parseJson(
      gunzipSync(payload, { maxOutputLength: LARGEST_PLAN }).toString(),
    ) as unknown as Plan & Phase;
    await prepareRegexes(plan.userConfigs);
    if (graph.waitsFor.length >= changes.length && plan.app.name && plan.cluster) {
      return { ...plan, phases: [{ changes, graph }] };
    }
  } catch {
    // Whatever went wrong, the file is not what was written.
  }
  throw damaged;
}

function readHeader(line: Buffer): Header {
  let header: Header | undefined;
  try {
    header = JSON.parse(line.toString());
  } catch {
    // Reported below.
  }
  if (header?.format !== FORMAT) throw new InputError("The file is damaged, or is not a plan that 'kapp plan' wrote");
  if (header.version !== VERSION) {
    throw new InputError(`The plan has format ${header.version}: upgrade kapp to read it`);
  }
  return header;
}
