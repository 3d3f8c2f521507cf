const LETTER = /\p{L}/u;

function isLetter(code: number): boolean {
  if (code >= 0x80) return LETTER.test(String.fromCodePoint(code));
  const lower = code | 0x20;
  return lower >= 0x61 && lower <= 0x7a;
}

function isDigit(code: number): boolean {
  return code >= 0x30 && code <= 0x39;
}

/** Whether the digits just before `index` include one that is not zero. */
function continuesNumber(text: string, index: number): boolean {
  while (text[index - 1] === "0") index--;
  return isDigit(text.charCodeAt(index - 1));
}

function digitsAt(text: string, start: number): string {
  let end = start;
  while (isDigit(text.charCodeAt(end))) end++;
  return text.slice(start, end);
}

/** go-yaml v2's order of map keys: runs of digits compare as numbers, and other characters come before letters. */
export function compareKeys(a: string, b: string): number {
  const shorter = Math.min(a.length, b.length);
  let index = 0;
  while (index < shorter && a.charCodeAt(index) === b.charCodeAt(index)) index++;
  if (index === shorter) return a.length - b.length;
  if (index > 0 && a.codePointAt(index - 1)! > 0xffff) index--;

  const left = a.codePointAt(index)!;
  const right = b.codePointAt(index)!;
  const leftIsLetter = isLetter(left);
  if (leftIsLetter !== isLetter(right)) return leftIsLetter ? 1 : -1;
  if (leftIsLetter || (!isDigit(left) && !isDigit(right))) return left - right;

  const lead = (left === 0x30 || right === 0x30) && continuesNumber(a, index) ? "1" : "0";
  const leftRun = digitsAt(a, index);
  const rightRun = digitsAt(b, index);
  // Go sums each run in an int64, which wraps.
  const difference = BigInt.asIntN(64, BigInt(lead + leftRun)) - BigInt.asIntN(64, BigInt(lead + rightRun));
  return Number(difference) || leftRun.length - rightRun.length || left - right;
}
