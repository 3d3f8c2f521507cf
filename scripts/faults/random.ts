import { createHash } from "node:crypto";

/** A repeatable stream of choices. Streams with different names are independent. */
export class Random {
  readonly #name: string;
  #drawn = 0;

  constructor(name: string) {
    this.#name = name;
  }

  /** A whole number from 0 up to, but not including, the limit. */
  below(limit: number): number {
    return createHash("sha256").update(`${this.#name}/${this.#drawn++}`).digest().readUInt32BE() % limit;
  }

  percent(chance: number): boolean {
    return this.below(100) < chance;
  }

  pick<T>(choices: readonly T[]): T {
    return choices[this.below(choices.length)];
  }
}
