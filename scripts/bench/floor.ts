/**
 * The least that any deploy tool must do: no YAML, diff, validation, record or retry. It is the benchmark's lower bound,
 * so it imports nothing that would slow its start. `floor.ts install|unchanged|update|delete JOB.json`
 */
import { type ClientHttp2Stream, connect } from "node:http2";
import { createInterface } from "node:readline";

/** `body` is the object's JSON. */
export type FloorItem = { collection: string; name: string; body: string };

export type FloorJob = { namespace: string; ca: string; items: FloorItem[]; changed: FloorItem[] };

const CONCURRENCY = 64;
const WINDOW = 16 << 20;

const [phase, jobFile] = Deno.args;
const { namespace, ca, items, changed }: FloorJob = JSON.parse(Deno.readTextFileSync(jobFile));
const kubeconfig = Deno.readTextFileSync(Deno.env.get("KUBECONFIG")!);
const authorization = `Bearer ${kubeconfig.match(/token: "(.+)"/)![1]}`;
const session = connect(kubeconfig.match(/server: (.+)/)![1], { ca, settings: { initialWindowSize: WINDOW } });
session.on("connect", () => session.setLocalWindowSize(WINDOW));

function open(method: string, path: string, { body }: { body?: string } = {}): ClientHttp2Stream {
  const headers = { ":method": method, ":path": path, authorization, "content-type": "application/json" };
  const stream = session.request(headers, { endStream: body === undefined });
  if (body !== undefined) stream.end(body);
  return stream.on("response", ({ ":status": status = 0 }) => {
    if (status < 300) return;
    console.error(`${method} ${path} was answered ${status}`);
    Deno.exit(1);
  });
}

function call(...request: Parameters<typeof open>): Promise<void> {
  return new Promise((resolve, reject) => open(...request).on("error", reject).on("end", resolve).resume());
}

async function forEach(batch: FloorItem[], send: (item: FloorItem) => Promise<void>): Promise<void> {
  const queue = batch.values();
  await Promise.all(Array.from({ length: CONCURRENCY }, async () => {
    for (const item of queue) await send(item);
  }));
}

const isDeployment = ({ collection }: FloorItem) => collection.endsWith("/deployments");

/** Writes the Deployments last, and waits until they have rolled out that generation. */
async function rollOut(
  batch: FloorItem[],
  { send, generation }: { send: (item: FloorItem) => Promise<void>; generation: number },
): Promise<void> {
  const deployments = batch.filter(isDeployment);
  await forEach(batch.filter((item) => !isDeployment(item)), send);
  await forEach(deployments, send);
  const pending = new Set(deployments.map(({ name }) => name));
  while (pending.size > 0) {
    const input = open("GET", `${deployments[0].collection}?watch=1&resourceVersion=0`);
    for await (const line of createInterface({ input })) {
      const { metadata, status } = JSON.parse(line).object;
      const counts = [status.replicas, status.updatedReplicas, status.availableReplicas];
      if (status.observedGeneration >= generation && counts.every((count) => count === 1)) {
        pending.delete(metadata.name);
      }
      if (pending.size === 0) return;
    }
  }
}

async function listEachKind(): Promise<void> {
  await Promise.all([...new Set(items.map(({ collection }) => collection))].map((path) => call("GET", path)));
}

async function anyPod(): Promise<boolean> {
  const chunks = await open("GET", `/api/v1/namespaces/${namespace}/pods?limit=1`).setEncoding("utf8").toArray();
  return JSON.parse(chunks.join("")).items.length > 0;
}

if (phase === "install") {
  await rollOut(items, { send: (item) => call("POST", item.collection, item), generation: 1 });
} else if (phase === "unchanged") {
  await listEachKind();
} else if (phase === "update") {
  await listEachKind();
  await rollOut(changed, { send: (item) => call("PUT", `${item.collection}/${item.name}`, item), generation: 2 });
} else {
  await forEach(items, ({ collection, name }) => call("DELETE", `${collection}/${name}`));
  while (await anyPod()) await new Promise((resolve) => setTimeout(resolve, 100));
}
Deno.exit(0);
