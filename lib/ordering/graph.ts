import { cached } from "../base/collections.ts";
import type { ChangeGraph } from "../model/events.ts";

/** Orders one change before or after all of a group's members. */
export type Link = { node: number; direction: "before" | "after"; group: string; members: readonly number[] };

/**
 * A graph of changes under construction. Each group is a node of its own, so that a rule between two groups costs
 * edges for the sum of their sizes rather than the product.
 */
export class GraphBuilder {
  readonly #groups: string[] = [];
  readonly #hubs = new Map<string, number>();
  readonly #waitsFor: Set<number>[];
  readonly #awaitedBy: Set<number>[];
  readonly #memberSets = new Map<readonly number[], Set<number>>();

  constructor(readonly changeCount: number) {
    this.#waitsFor = Array.from({ length: changeCount }, () => new Set());
    this.#awaitedBy = Array.from({ length: changeCount }, () => new Set());
  }

  /** Adds a link even if it closes a cycle. */
  require(link: Link): void {
    if (link.members.length > 0) this.#connect(...this.#edgeOf(link));
  }

  /** Adds links in order, skipping any group member with which a link would close a cycle. */
  prefer(links: readonly Link[]): void {
    const fresh = links.filter((link) => {
      if (link.members.length === 0) return false;
      const [from, to] = this.#edgeOf(link);
      return !this.#waitsFor[from].has(to) && this.#connect(from, to);
    });
    const component = this.#components();
    const cyclical = fresh.filter((link) => {
      const [from, to] = this.#edgeOf(link);
      return component[from] === component[to] && this.#disconnect(from, to);
    });
    for (const link of cyclical) {
      const within = (node: number): boolean => node >= component.length || component[node] === component[link.node];
      const opposed = this.#reach([link.node], link.direction === "after" ? this.#awaitedBy : this.#waitsFor, within);
      const members = cached(this.#memberSets, link.members, () => new Set(link.members));
      const skipped = [...opposed].filter((node) => members.has(node)).sort((a, b) => a - b);
      if (skipped.length < members.size) this.#connect(...this.#edgeOf(link, skipped));
    }
  }

  /** The given nodes and all that they wait for, directly or not. */
  prerequisites(nodes: readonly number[]): Set<number> {
    return this.#reach(nodes, this.#waitsFor, () => true);
  }

  /** The changes on some cycle, in waiting order, or undefined if there is none. */
  findCycle(): number[] | undefined {
    const component = this.#components();
    const nextOf = (node: number): number | undefined =>
      [...this.#waitsFor[node]].find((other) => component[other] === component[node]);
    let node = this.#waitsFor.findIndex((_, candidate) => nextOf(candidate) !== undefined);
    if (node < 0) return undefined;
    const path = new Map<number, number>();
    for (; !path.has(node); node = nextOf(node)!) path.set(node, path.size);
    return [...path.keys()].slice(path.get(node)).filter((step) => step < this.changeCount);
  }

  build(): ChangeGraph {
    return { groups: this.#groups, waitsFor: this.#waitsFor.map((nodes) => [...nodes]) };
  }

  #edgeOf({ node, direction, group, members }: Link, skipped: readonly number[] = []): [from: number, to: number] {
    const hub = cached(this.#hubs, `${direction} ${group} ${skipped}`, () => {
      const added = this.#waitsFor.push(new Set()) - 1;
      this.#awaitedBy.push(new Set());
      this.#groups.push(`${direction} ${group}`);
      const left = new Set(skipped);
      for (const member of members) {
        if (left.has(member)) continue;
        if (direction === "after") this.#connect(added, member);
        else this.#connect(member, added);
      }
      return added;
    });
    return direction === "after" ? [node, hub] : [hub, node];
  }

  #connect(from: number, to: number): true {
    this.#waitsFor[from].add(to);
    this.#awaitedBy[to].add(from);
    return true;
  }

  #disconnect(from: number, to: number): true {
    this.#waitsFor[from].delete(to);
    this.#awaitedBy[to].delete(from);
    return true;
  }

  #reach(start: readonly number[], edges: Set<number>[], within: (node: number) => boolean): Set<number> {
    const reached = new Set(start);
    for (const node of reached) for (const next of edges[node]) if (within(next)) reached.add(next);
    return reached;
  }

  /** Each node's strongly connected component, by Kosaraju's two passes and without recursion. */
  #components(): number[] {
    const finished: number[] = [];
    const visited = new Set<number>();
    for (const root of this.#waitsFor.keys()) {
      if (visited.has(root)) continue;
      visited.add(root);
      const stack = [{ node: root, edges: this.#waitsFor[root].values() }];
      while (stack.length > 0) {
        const { value: next, done } = stack.at(-1)!.edges.next();
        if (done) finished.push(stack.pop()!.node);
        else if (!visited.has(next)) {
          visited.add(next);
          stack.push({ node: next, edges: this.#waitsFor[next].values() });
        }
      }
    }
    const component = new Array<number>(finished.length).fill(-1);
    for (const root of finished.reverse()) {
      if (component[root] >= 0) continue;
      for (const node of this.#reach([root], this.#awaitedBy, (other) => component[other] < 0)) component[node] = root;
    }
    return component;
  }
}
