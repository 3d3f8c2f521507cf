import { readFile } from "node:fs/promises";
import { InputError, messageOf } from "../../base/errors.ts";
import { decodeText } from "../../yaml/decode.ts";

export type Env = Record<string, string | undefined>;

const REASONS: Record<string, string> = {
  ENOENT: "no such file or directory",
  EACCES: "permission denied",
  EISDIR: "is a directory",
  ENOTDIR: "not a directory",
};

export function errorCode(error: unknown): string {
  return String((error as { code?: unknown } | undefined)?.code ?? "");
}

/** Why a file could not be used, in Go's words where it has any. */
export function fileProblem(error: unknown): string {
  return REASONS[errorCode(error)] ?? messageOf(error);
}

/** Reads a certificate, key or token. `what` is the setting that named the file. */
export async function readSetting(what: string, path: string): Promise<string> {
  try {
    return decodeText(await readFile(path));
  } catch (cause) {
    throw new InputError(`unable to read ${what} ${path}: ${fileProblem(cause)}`, { cause });
  }
}

/** The text of a file that need not exist or be readable. */
export function readOptional(path: string): Promise<string | undefined> {
  return readFile(path, "utf8").catch(() => undefined);
}

/** PEM text from a setting that comes as a pair: `NAME` is a path, and `NAME-data` is base64. */
export async function readPem(
  name: string,
  { path, data }: { path?: string; data?: string },
): Promise<string | undefined> {
  if (path && data) throw new InputError(`${name}-data and ${name} are both specified: keep one`);
  if (!path && !data) return undefined;
  const pem = path ? await readSetting(name, path) : decodeBase64(`${name}-data`, data!);
  if (/-----BEGIN [A-Z0-9 ]+-----[^]+-----END [A-Z0-9 ]+-----/.test(pem)) return pem;
  throw new InputError(`${path ? `${name} ${path}` : `${name}-data`} holds no PEM block`);
}

function decodeBase64(name: string, data: string): string {
  try {
    return atob(data);
  } catch {
    throw new InputError(`${name} is not valid base64`);
  }
}
