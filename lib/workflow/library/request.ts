// Turns the library's options into what the workflows take.
import { InputError } from "../../resource/errors.ts";
import type { Manifest } from "../../resource/manifest.ts";
import { COMPAT_SETTINGS, type DeploySettings } from "../../plan/settings.ts";
import { loadManifests } from "../../manifest/load.ts";
import { manifestsFromObjects, parseManifests } from "../../manifest/parse.ts";
import { unlessAborted } from "../../kube/abort.ts";
import { readEjsonKey } from "../cluster_info.ts";
import { withDefaults } from "../run.ts";
import type { DeployOptions as DeployRequest, RunOptions as RunRequest } from "../types.ts";
import { appRef, type Session } from "./connection.ts";
import type { Hooks } from "./events.ts";
import type { DeployOptions } from "./options.ts";

/** The options of any call that changes an app are some of a deploy's. */
type Call = DeployOptions & { hooks: Hooks };

export function runRequest({ env }: Session, call: Call): RunRequest & { settings: Partial<DeploySettings> } {
  const { wait, waitTimeout, lockTimeout, patch, intoNamespace, allowEmpty, validate, foreignFields, pruneOrder } =
    call;
  const settings = withDefaults<Partial<DeploySettings>>(call.compat ? COMPAT_SETTINGS : {}, {
    wait,
    waitTimeout,
    lockTimeout,
    patch,
    intoNamespace,
    allowEmpty,
    validate,
    foreignFields,
    pruneOrder,
    recordLabels: call.labels && { ...call.labels },
    rollbackRevisions: call.rollbackRevisions,
    rollbackOnFailure: call.rollbackOnFailure,
  });
  return { ...call.hooks, env, settings, preview: call.preview, holder: call.holder, view: { diffs: call.diffs } };
}

export async function deployRequest(session: Session, call: Call): Promise<DeployRequest> {
  return { ...runRequest(session, call), app: appRef(session, call), manifests: await readManifests(session, call) };
}

async function readManifests(session: Session, call: Call): Promise<Manifest[]> {
  const { files, yaml, objects, compat, hooks: { signal, onEvent } } = call;
  if (!files && yaml === undefined && !objects) {
    throw new InputError("Expected at least one of the options 'files', 'yaml' and 'objects'");
  }
  const onWarning = (text: string): void => onEvent({ type: "warning", text });
  if (yaml?.trim() === "") onWarning("Nothing was read from option 'yaml': it is empty");
  const inline = [
    ...parseManifests(yaml ?? "", { source: "option 'yaml'", onWarning }),
    ...manifestsFromObjects([...objects ?? []], "option 'objects'"),
  ];
  const { namespace } = appRef(session, call);
  const loading = loadManifests([...files ?? []], {
    env: session.env,
    compat,
    onWarning,
    signal,
    ejsonClusterKey: (publicKey) => readEjsonKey(session.cluster, { namespace, publicKey, signal }),
    ejsonClusterKeyPlace: `the Secret 'ejson-keys' in namespace '${namespace}'`,
  });
  return [...(await unlessAborted(loading, [signal])).flatMap(({ manifests }) => manifests), ...inline];
}
