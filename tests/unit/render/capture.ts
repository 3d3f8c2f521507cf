import { Output } from "../../../lib/render/output.ts";

/** An Output whose streams are collected. `writes` holds each write to either, in order. */
export function capture(options = {}) {
  const streams = { stdout: "", stderr: "", writes: [] };
  const writer = (name) => (text) => {
    streams[name] += text;
    streams.writes.push(text);
  };
  const output = new Output({ mode: "decorated", stdout: writer("stdout"), stderr: writer("stderr"), ...options });
  return { output, streams };
}

/** What `print` writes, once the Output has finished. */
export async function printed(print, options = {}) {
  const { output, streams } = capture(options);
  await print(output);
  await output.finish();
  return streams;
}

export async function tableText(table, options = {}) {
  return (await printed((output) => output.table(table), options)).stdout;
}

export async function tableRows(table, columns) {
  return JSON.parse(await tableText(table, { mode: "json", columns })).Tables[0].Rows.map(Object.values);
}

export const TERMINAL = { size: () => ({ columns: 80, rows: 24 }) };

export function ref(name, kind = "ConfigMap") {
  return { apiVersion: "v1", kind, namespace: "shop", name };
}

export function configMap(data, metadata = {}) {
  return { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "web", ...metadata }, data };
}
