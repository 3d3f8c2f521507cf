import assert from "node:assert/strict";
import { formatSelector, parseSelector, selects, singleEquality } from "../../../lib/resource/selector.ts";

Deno.test("selects() applies every operator", () => {
  const labels = { tier: "web", "shop.example/size": "3", blank: "" };
  const holding = [
    "",
    "tier=web",
    "tier == web",
    "tier!=db",
    "no!=x",
    "tier in (db, web)",
    "no notin (x)",
    "tier",
    "!no",
  ];
  for (
    const text of [...holding, "shop.example/size>2", "shop.example/size<4", "blank=", "blank in ()", "tier,blank"]
  ) {
    assert.equal(selects(parseSelector(text), labels), true, text);
  }
  for (const text of ["tier=db", "no=", "tier notin (web)", "!tier", "constructor", "tier>1", "tier=web,no"]) {
    assert.equal(selects(parseSelector(text), labels), false, text);
  }
  assert.equal(selects(parseSelector("!tier"), undefined), true);
});

Deno.test("formatSelector() sorts keys and values", () => {
  assert.equal(formatSelector(parseSelector("z=1, !m,a in (c,b,c),k")), "a in (b,c),k,!m,z=1");
});

Deno.test("singleEquality() needs one key with one value", () => {
  for (const text of ["a=1", "a==1", "a in (1)"]) {
    assert.deepEqual(singleEquality(parseSelector(text)), { key: "a", value: "1" });
  }
  for (const text of ["", "a", "a!=1", "a in (1,2)", "a=1,b=2"]) {
    assert.equal(singleEquality(parseSelector(text)), undefined, text);
  }
});

Deno.test("parseSelector() names what is wrong", () => {
  for (
    const [text, message] of [
      ["==", "found '==', expected: !, identifier, or 'end of string'"],
      ["a=1,", "found '', expected: identifier after ','"],
      ["a=1 b=2", "found 'b', expected: ',' or 'end of string'"],
      ["!a=1", "found '=', expected: ',' or 'end of string'"],
      ["a in b", "found 'b', expected: '('"],
      ["a in (b", "found '', expected: ',' or ')'"],
      ["a>b", "found 'b', expected: an integer"],
      ["a is b", /found 'is'/],
      ["a/b/c=1", /invalid label key 'a\/b\/c'/],
      ["a=$HOME", /invalid label value '\$HOME'/],
    ]
  ) assert.throws(() => parseSelector(text), { name: "InputError", message });
});
