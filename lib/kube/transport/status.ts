import { Buffer } from "node:buffer";
import { STATUS_CODES } from "node:http";
import { field, mapsField, numberField, textField } from "../../resource/fields.ts";
import { type Json, parseJson } from "../../base/json.ts";
import { ApiError, ConnectionError } from "../errors.ts";
import type { Answer } from "./exchange.ts";
import type { Headers } from "./wire.ts";

/** Parses without throwing, because a syntax error's message quotes the text, which may be secret. */
export function jsonOrNothing(text: string): Json | undefined {
  try {
    return parseJson(text);
  } catch {
    return undefined;
  }
}

export function isStatus(body: Json | undefined): boolean {
  return field(body, "kind") === "Status" && (field(body, "apiVersion") ?? "v1") === "v1";
}

/**
 * An update of a deleted object can fail as a conflict between its UID and the empty UID of nothing. Kubernetes 1.25
 * answers so for every kind, and later versions for kinds that an update may create, such as Services.
 */
const NO_UID_TO_MATCH = /Precondition failed: UID in precondition: \S+, UID in object meta: $/;

function statusError(status: Json | undefined, fallbackCode: number): ApiError {
  const code = numberField(status, "code") || fallbackCode;
  const details = { kind: textField(status, "details", "kind"), name: textField(status, "details", "name") };
  if (code === 409 && NO_UID_TO_MATCH.test(textField(status, "message") ?? "")) {
    return new ApiError(`${details.kind} "${details.name}" not found`, { code: 404, reason: "NotFound", details });
  }
  return new ApiError(textField(status, "message") || STATUS_CODES[code] || `HTTP ${code}`, {
    code,
    reason: textField(status, "reason"),
    causes: mapsField(status, "details", "causes").map((cause) => ({
      field: textField(cause, "field"),
      message: textField(cause, "message") ?? "",
      reason: textField(cause, "reason"),
    })),
    details,
  });
}

/** The error in an answer that is not a success, whether the API server wrote it or something in front of it did. */
export function refusalIn({ status, headers, text }: Answer): ApiError | ConnectionError {
  const body = jsonOrNothing(text);
  if (isStatus(body)) return statusError(body, status);
  const words = text.trim();
  // This is how the API server answers for a group that it does not serve.
  if (status === 404 && words === "404 page not found") {
    return new ApiError("the server could not find the requested resource", { code: 404, reason: "NotFound" });
  }
  const quotable = words && words.length <= 200 && String(headers["content-type"]).startsWith("text/plain");
  const message = `the server answered ${status} ${STATUS_CODES[status] ?? ""}${quotable ? `: ${words}` : ""}`;
  // A gateway's 404 must never pass for "the object does not exist".
  if (status < 400 || status === 404) return notKubernetes(message);
  return new ApiError(message, { code: status });
}

/** An answer came, but not one that Kubernetes would give. */
export class OddAnswerError extends ConnectionError {}

export function notKubernetes(problem: string): ConnectionError {
  return new OddAnswerError(`Expected an answer from a Kubernetes API server, but ${problem}`, {
    hint: "Check the cluster's server URL in the kubeconfig, and any proxy or login page in front of it.",
  });
}

/** The texts of the `Warning` headers, each of which has the form `299 - "text"`. */
export function warningsIn({ warning }: Headers): string[] {
  if (!warning) return [];
  const text = Buffer.from(String(warning), "latin1").toString();
  return [...text.matchAll(/299 \S+ "((?:[^"\\]|\\.)*)"/g)].map(([, quoted]) => quoted.replace(/\\(.)/g, "$1"));
}

/** The pause that the server asks for, in milliseconds. */
export function retryAfter(headers: Headers): number {
  const value = String(headers["retry-after"]);
  const now = Date.parse(String(headers.date)) || Date.now();
  return Math.max(0, (/^\d+$/.test(value) ? Number(value) * 1000 : Date.parse(value) - now) || 0);
}
