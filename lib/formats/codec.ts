// The parts from which stored formats are built. A codec checks what is read, and names every field that is written.
import * as v from "npm:valibot@1.6.0";
import { isObject, parseJson } from "../base/json.ts";
import { KappError } from "../base/errors.ts";

/** `schema` turns stored JSON into the model's `T`, and `write` turns it back. A codec type-checks for exactly `T`. */
export type Codec<T> = { schema: v.GenericSchema<unknown, T>; write: (value: T) => unknown };

/** Stored data that cannot be read. The message names a place and never a value, since values may be secret. */
export class FormatError extends KappError {
  override name = "FormatError";
}

/** Stored data that a later kapp wrote. */
export class NewerFormatError extends FormatError {
  override name = "NewerFormatError";

  constructor(readonly version: number) {
    super(`it has format ${version}`);
  }
}

/** For a value that is stored just as the model holds it. */
function plain<T>(schema: v.GenericSchema<unknown, T>): Codec<T> {
  return { schema, write: (value) => value };
}

/** Checks a value without copying it, so that every key survives, `__proto__` too. `what` completes "is not …". */
export function opaque<T>(what: string, fits: (value: unknown) => boolean): Codec<T> {
  return plain(v.custom<T>(fits, `is not ${what}`));
}

export const text: Codec<string> = plain(v.string("is not a string"));
export const flag: Codec<boolean> = plain(v.boolean("is not true or false"));

/** `parseJson` reads a very large integer as a `bigint`, even one that was written from a number. */
export const number: Codec<number> = plain(
  v.pipe(v.union([v.number(), v.bigint()], "is not a number"), v.transform(Number)),
);

export const count: Codec<number> = checked(
  number,
  (value) => Number.isInteger(value) && value >= 0 ? undefined : "is not a whole number from 0",
);

export const texts: Codec<string[]> = list(text);

/** A map whose keys users chose. valibot's own `record` would drop keys such as `constructor`. */
export const textMap: Codec<Record<string, string>> = opaque(
  "a map of strings",
  (value) => isObject(value) && Object.values(value).every((item) => typeof item === "string"),
);

export function oneOf<const T extends string | number | boolean>(...values: T[]): Codec<T> {
  return opaque(values.length > 1 ? `one of ${values.join(", ")}` : `${values[0]}`, (x) => values.includes(x as T));
}

export function list<T>(item: Codec<T>): Codec<T[]> {
  return { schema: v.array(item.schema, "is not a list"), write: (items) => items.map(item.write) };
}

export function nonEmpty<T extends { length: number }>(codec: Codec<T>): Codec<T> {
  return checked(codec, ({ length }) => length > 0 ? undefined : "is empty");
}

export function optional<T>(codec: Codec<T>): Codec<T | undefined> {
  return { schema: v.optional(codec.schema), write: (value) => value === undefined ? undefined : codec.write(value) };
}

/** For a field that older data lacks. `stored` is what such data meant, in the stored form. */
export function ifAbsent<T>(codec: Codec<T>, stored: unknown): Codec<T> {
  return { schema: v.optional(codec.schema, stored), write: codec.write } as Codec<T>;
}

/** For a format that contains itself. */
export function recursive<T>(codec: () => Codec<T>): Codec<T> {
  return { schema: v.lazy(() => codec().schema), write: (value) => codec().write(value) };
}

/** Adds a check on what was read. `problem` says what is wrong, as in "is empty", and must not quote a value. */
export function checked<T>(codec: Codec<T>, problem: (value: T) => string | undefined): Codec<T> {
  const check = v.rawCheck<T>(({ dataset, addIssue }) => {
    const message = dataset.typed && problem(dataset.value);
    if (message) addIssue({ message });
  });
  return { schema: v.pipe(codec.schema, check), write: codec.write };
}

type AnyKey<T> = T extends unknown ? keyof T & string : never;
type ValueAt<T, Key> = T extends unknown ? Key extends keyof T ? T[Key] : undefined : never;

/** All the fields of a union's members. One that some member lacks may be undefined. */
export type AllFields<T> = { [Key in AnyKey<T>]: ValueAt<T, Key> };

/**
 * For each field of the model, its stored name and its codec. Optional fields must be listed too, so adding, renaming
 * or retyping any field fails to compile until its row is put right. The stored name must then stay as it is.
 */
export type Table<T> = { [Key in AnyKey<T>]: readonly [stored: string, codec: Codec<ValueAt<T, Key>>] };

/** An object. Stored fields that the table does not name are ignored, and absent ones stay absent. */
export function fields<T>(table: Table<T>): Codec<T> {
  const rows = Object.entries(table as Record<string, readonly [string, Codec<unknown>]>);
  const entries = Object.fromEntries(rows.map(([, [stored, { schema }]]) => [stored, schema]));
  const read = (stored: Record<string, unknown>): T => {
    const model: Record<string, unknown> = {};
    for (const [key, [name]] of rows) if (stored[name] !== undefined) model[key] = stored[name];
    return model as T;
  };
  const write = (model: T): unknown =>
    Object.fromEntries(rows.map(([key, [name, codec]]) => [name, codec.write(model[key as keyof T])]));
  const isMap = v.custom<Record<string, unknown>>(isObject, "is not a map");
  return { schema: v.pipe(isMap, v.object(entries, "is missing"), v.transform(read)), write };
}

/** A union of objects. `problem` must reject every combination of fields that is not one of the union's members. */
export function variants<T>(table: Table<T>, problem: (value: AllFields<T>) => string | undefined): Codec<T> {
  return checked(fields(table), (value) => problem(value as AllFields<T>));
}

/** The check for a union whose members each have one field. */
export function oneField(value: object): string | undefined {
  return Object.keys(value).length === 1 ? undefined : "does not have exactly one known field";
}

/** @throws {FormatError} */
export function read<T>({ schema }: Codec<T>, stored: unknown): T {
  let result: v.SafeParseResult<typeof schema>;
  try {
    result = v.safeParse(schema, stored, { abortEarly: true });
  } catch (error) {
    throw error instanceof RangeError ? new FormatError("it is nested too deeply") : error;
  }
  if (result.success) return result.output;
  const [{ path = [], message }] = result.issues;
  const place = path.map(({ key }) => typeof key === "number" ? `[${key}]` : `.${key}`).join("").replace(/^\./, "");
  throw new FormatError(`${place || "it"} ${message}`);
}

/** @throws {FormatError} Without the parser's own error, which quotes the text. */
export function readJson(json: string): unknown {
  try {
    return parseJson(json);
  } catch {
    throw new FormatError("it is not JSON");
  }
}

const versioned = fields<{ version: number }>({
  version: ["version", checked(count, (version) => version > 0 ? undefined : "is 0")],
});

/**
 * The `version` field of stored data. Read it first, since a newer format may differ in everything else.
 *
 * @throws {NewerFormatError} If it is above `newest`.
 */
export function readVersion(stored: unknown, newest: number): number {
  const { version } = read(versioned, stored);
  if (version > newest) throw new NewerFormatError(version);
  return version;
}

/** What `decode` gives, or the reason why the data cannot be read. */
export function attempt<T>(decode: () => T): T | FormatError {
  try {
    return decode();
  } catch (error) {
    if (error instanceof FormatError) return error;
    throw error;
  }
}

/** Completes a sentence that starts with what was being read, such as "The plan". */
export function describeUnreadable(error: FormatError): string {
  if (error instanceof NewerFormatError) return `has format ${error.version}: upgrade kapp to read it`;
  return `is damaged: ${error.message}`;
}
