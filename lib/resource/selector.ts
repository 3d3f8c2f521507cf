import { InputError } from "../base/errors.ts";

type Operator = "=" | "==" | "!=" | "in" | "notin" | "exists" | "!" | ">" | "<";
type Requirement = { key: string; operator: Operator; values: string[] };

/** A Kubernetes label selector: requirements that must all hold, sorted by key. With none, it selects everything. */
export type Selector = Requirement[];

const TOKEN = /!=|==|[!=(),<>]|[^\s!=(),<>]+/g;
const SYMBOL = /^[!=(),<>]/;
const OPERATORS = ["in", "notin", "=", "==", "!=", ">", "<"] as const;
const NAME = /^[A-Za-z0-9]([-\w.]{0,61}[A-Za-z0-9])?$/;
const DNS_LABEL = /^[a-z0-9]([-a-z0-9]*[a-z0-9])?$/;
const INTEGER = /^[-+]?\d+$/;
const NAME_RULE = "at most 63 letters, digits, '-', '_' or '.', starting and ending with a letter or digit";

/** Reads the syntax of `kubectl --selector`. Syntax errors are worded as Kubernetes words them. */
export function parseSelector(text: string): Selector {
  const tokens: string[] = text.match(TOKEN) ?? [];
  if (tokens.length === 0) return [];
  if (tokens[0] !== "!" && !isWord(tokens[0])) throw unexpected(tokens[0], "!, identifier, or 'end of string'");

  const selector = [takeRequirement(tokens)];
  while (tokens.length > 0) {
    const separator = tokens.shift();
    if (separator !== ",") throw unexpected(separator, "',' or 'end of string'");
    if (tokens[0] !== "!" && !isWord(tokens[0])) throw unexpected(tokens[0], "identifier after ','");
    selector.push(takeRequirement(tokens));
  }
  return selector.sort((a, b) => a.key < b.key ? -1 : Number(a.key > b.key));
}

export function formatSelector(selector: Selector): string {
  return selector.map(({ key, operator, values }) => {
    if (operator === "exists") return key;
    if (operator === "!") return `!${key}`;
    if (operator === "in" || operator === "notin") return `${key} ${operator} (${values.join(",")})`;
    return `${key}${operator}${values[0]}`;
  }).join(",");
}

export function selects(selector: Selector, labels: Record<string, string> | undefined): boolean {
  return selector.every((requirement) =>
    holds(requirement, labels && Object.hasOwn(labels, requirement.key) ? labels[requirement.key] : undefined)
  );
}

/** The one label that a selector asks for, if it asks for exactly one key to have exactly one value. */
export function singleEquality(selector: Selector): { key: string; value: string } | undefined {
  if (selector.length !== 1) return undefined;
  const [{ key, operator, values }] = selector;
  return ["=", "==", "in"].includes(operator) && values.length === 1 ? { key, value: values[0] } : undefined;
}

function holds({ operator, values }: Requirement, value: string | undefined): boolean {
  if (value === undefined) return operator === "!" || operator === "!=" || operator === "notin";
  switch (operator) {
    case "exists":
      return true;
    case "!":
      return false;
    case "=":
    case "==":
    case "in":
      return values.includes(value);
    case "!=":
    case "notin":
      return !values.includes(value);
    case ">":
      return INTEGER.test(value) && BigInt(value) > BigInt(values[0]);
    case "<":
      return INTEGER.test(value) && BigInt(value) < BigInt(values[0]);
  }
}

function takeRequirement(tokens: string[]): Requirement {
  if (tokens[0] === "!") {
    tokens.shift();
    return { key: takeKey(tokens), operator: "!", values: [] };
  }
  const key = takeKey(tokens);
  if (tokens.length === 0 || tokens[0] === ",") return { key, operator: "exists", values: [] };

  const token = tokens.shift();
  const operator = OPERATORS.find((candidate) => candidate === token);
  if (!operator) throw unexpected(token, OPERATORS.join(", "));
  if (operator === "in" || operator === "notin") return { key, operator, values: takeSet(tokens) };

  const value = takeValue(tokens);
  if ((operator === ">" || operator === "<") && !INTEGER.test(value)) throw unexpected(value, "an integer");
  return { key, operator, values: [value] };
}

function takeKey(tokens: string[]): string {
  const key = tokens.shift();
  if (!isWord(key)) throw unexpected(key, "identifier");
  const slash = key.indexOf("/");
  const validPrefix = slash < 0 || slash <= 253 && key.slice(0, slash).split(".").every((part) => DNS_LABEL.test(part));
  if (validPrefix && NAME.test(key.slice(slash + 1))) return key;
  throw new InputError(`invalid label key '${key}': expected an optional DNS name and '/', then ${NAME_RULE}`);
}

/** A label's value may be empty, so a missing one is no error. */
function takeValue(tokens: string[]): string {
  const value = isWord(tokens[0]) ? tokens.shift()! : "";
  if (value && !NAME.test(value)) throw new InputError(`invalid label value '${value}': expected ${NAME_RULE}`);
  return value;
}

function takeSet(tokens: string[]): string[] {
  let token = tokens.shift();
  if (token !== "(") throw unexpected(token, "'('");
  const values = new Set<string>();
  do {
    values.add(takeValue(tokens));
    token = tokens.shift();
  } while (token === ",");
  if (token !== ")") throw unexpected(token, "',' or ')'");
  return [...values].sort();
}

function isWord(token: string | undefined): token is string {
  return token !== undefined && !SYMBOL.test(token);
}

function unexpected(token: string | undefined, expected: string): InputError {
  return new InputError(`found '${token ?? ""}', expected: ${expected}`);
}
