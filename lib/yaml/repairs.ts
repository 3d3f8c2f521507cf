/** Works around the two known places where js-yaml 4 misreads text that kubectl accepts. */
import { load, YAMLException } from "./js_yaml.ts";
import { isObject, type Json, setKey } from "./json.ts";
import { KUBECTL_SCHEMA } from "./schema.ts";

const MAX_APOSTROPHES = 100;

/** go-yaml reads `\'` in double quotes as `'`. Only js-yaml's refusal tells which ones are in double quotes. */
export function unescapeApostrophes(text: string): string {
  for (let count = 0; count < MAX_APOSTROPHES && text.includes("\\'"); count++) {
    try {
      load(text, { schema: KUBECTL_SCHEMA, json: true });
      break;
    } catch (error) {
      const position = error instanceof YAMLException && /unknown escape/.test(error.reason) ? error.mark.position : 0;
      if (!position || text[position] !== "'") break;
      text = text.slice(0, position - 1) + text.slice(position);
    }
  }
  return text;
}

const FILLER = "\ue000empty\ue000";
const LONE_DASH = /-(?=[ \t]*\n|[ \t]+#)(?<=(?:^|\n)( *(?:[-?:] +){0,200})-)/g;

/** The indent of the first line after `position` that is not blank or a comment; -1 if there is none. */
function nextIndent(text: string, position: number): number {
  const content = /\n( *)[^\s#]/g;
  content.lastIndex = position;
  return content.exec(text)?.[1].length ?? -1;
}

/**
 * After an empty list item, js-yaml overlooks that the next dash is further left, and takes the items of an outer list
 * for the inner one's. So such items get a filler, which `withoutFillers` takes out of the result. That is also right
 * where the dash turns out to be text in a block scalar.
 */
export function fillEmptyItems(text: string): string {
  return text.replace(
    LONE_DASH,
    (dash, before: string, position: number) => nextIndent(text, position) < before.length ? `- ${FILLER}` : dash,
  );
}

export function withoutFillers(value: Json): Json {
  if (typeof value === "string") return value === FILLER ? null : value.replaceAll(` ${FILLER}`, "");
  if (Array.isArray(value)) return value.map(withoutFillers);
  if (!isObject(value)) return value;
  const map = {};
  for (const key of Object.keys(value)) setKey(map, withoutFillers(key) as string, withoutFillers(value[key]!));
  return map;
}
