// Writes refreshed OIDC tokens back into the kubeconfig file that held the old ones.
import { readFile } from "node:fs/promises";
import { replaceFile } from "../../base/replace_file.ts";
import { mapField, mapsField } from "../../resource/fields.ts";
import { decodeText } from "../../yaml/decode.ts";
import { equal, type Json, type JsonObject } from "../../base/json.ts";
import { type Span, stringSpans } from "../../yaml/spans.ts";
import { writeYaml } from "../../yaml/write.ts";
import { firstDocument, type UserOrigin } from "../config/kubeconfig_file.ts";

export type Tokens = { "id-token": string; "refresh-token": string };

type Replacement = { spent: string; tokens: Tokens };

/**
 * An issuer may accept each refresh token only once, so kubectl would be locked out unless the new one is saved.
 * `spent` is the refresh token that bought the new tokens.
 */
export async function saveTokens({ file, name }: UserOrigin, replacement: Replacement): Promise<void> {
  const text = withTokens(decodeText(await readFile(file)), name, replacement);
  replaceFile(file, text);
}

/**
 * Only the tokens' own text is replaced, which keeps the user's comments and layout. An edit counts if the text then
 * reads as intended. Where none does, as when an anchor shares a token with another user, the whole file is written
 * anew, as kubectl always does.
 */
function withTokens(text: string, user: string, { spent, tokens }: Replacement): string {
  const intended = firstDocument(text)!;
  const entry = mapsField(intended, "users").find(({ name = "" }) => name === user);
  const settings = mapField(entry, "user", "auth-provider", "config");
  if (settings?.["refresh-token"] !== spent) throw new Error("the old refresh-token is no longer there");
  let edited: string | undefined = text;
  for (const [key, token] of Object.entries(tokens)) {
    if (settings[key] === token) continue;
    const edits: string[] = edited === undefined ? [] : possibleEdits(edited, settings, { key, token });
    settings[key] = token;
    edited = edits.find((edit) => readsAs(edit, intended));
  }
  return edited ?? writeYaml(intended);
}

/** The text with `token` in the place of each scalar that has the old value, or as a new key beside `refresh-token`. */
function possibleEdits(text: string, settings: JsonObject, { key, token }: { key: string; token: string }): string[] {
  const quoted = JSON.stringify(token);
  const scalars = (wanted: Json | undefined) => scalarsIn(text).filter(({ value }) => value === wanted);
  if (key in settings) return scalars(settings[key]).map(({ start, end }) => splice(text, start, end, quoted));
  const lineBreak = text.includes("\r\n") ? "\r\n" : "\n";
  return scalars("refresh-token").flatMap(({ start }) => {
    const indent = " ".repeat(start - text.lastIndexOf("\n", start) - 1);
    return [lineBreak + indent, ", "].map((gap) => splice(text, start, start, `"${key}": ${quoted}${gap}`));
  });
}

function splice(text: string, start: number, end: number, insert: string): string {
  return text.slice(0, start) + insert + text.slice(end);
}

function scalarsIn(text: string): Span[] {
  try {
    return stringSpans(text);
  } catch {
    // The file is then written anew.
    return [];
  }
}

function readsAs(text: string, intended: Json): boolean {
  try {
    return equal(firstDocument(text), intended);
  } catch {
    return false;
  }
}
