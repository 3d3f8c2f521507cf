import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { gzipSync } from "node:zlib";
import { decodeText } from "../../../lib/yaml/decode.ts";

const TEXT = "a: 1\nb: café 😀\n";

for (const [mark, description] of [["", "without"], ["\ufeff", "with"]]) {
  const encodings = {
    "UTF-8": Buffer.from(mark + TEXT),
    "UTF-16LE": Buffer.from(mark + TEXT, "utf16le"),
    "UTF-16BE": Buffer.from(mark + TEXT, "utf16le").swap16(),
  };
  for (const [name, bytes] of Object.entries(encodings)) {
    Deno.test(`decodeText() reads ${name} ${description} a byte order mark`, () =>
      assert.equal(decodeText(bytes), TEXT));
  }
}

const refusals = [
  ["Latin-1", Buffer.from("a: 1\nb: café\n", "latin1"), /^the text is not valid UTF-8/],
  ["UTF-16 cut short", Buffer.from(TEXT, "utf16le").subarray(0, -1), /not valid UTF-16/],
  ["gzip", gzipSync(TEXT), /compressed/],
];
for (const [name, bytes, message] of refusals) {
  Deno.test(`decodeText() refuses ${name}`, () =>
    assert.throws(() => decodeText(bytes), { name: "YamlError", message }));
}
