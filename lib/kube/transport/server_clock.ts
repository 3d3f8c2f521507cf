/** Follows the server's clock, so that machines whose own clocks disagree still agree on when a lock expires. */
export class ServerClock {
  #offset = 0;

  now(): number {
    return Date.now() + this.#offset;
  }

  /**
   * A `Date` header is cut to the second and was written at some time between sending and receiving, so it only bounds
   * the offset. The offset moves as little as will satisfy those bounds.
   */
  observe(header: string, { sentAt, receivedAt }: { sentAt: number; receivedAt: number }): void {
    const date = Date.parse(header);
    if (date) this.#offset = Math.min(Math.max(this.#offset, date - receivedAt), date + 1000 - sentAt);
  }
}
