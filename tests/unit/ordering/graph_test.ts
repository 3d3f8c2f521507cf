import assert from "node:assert/strict";
import * as fc from "fast-check";
import { GraphBuilder } from "../../../lib/ordering/graph.ts";
import { waits } from "./changes.ts";

const COUNT = 7;
const node = fc.nat(COUNT - 1);
const link = fc.record({ node, direction: fc.constantFrom("before", "after"), group: fc.nat(3) });
const scenario = fc.record({
  groups: fc.array(fc.uniqueArray(node, { maxLength: 4 }), { minLength: 4, maxLength: 4 }),
  required: fc.array(link, { maxLength: 3 }),
  rounds: fc.array(fc.array(link, { maxLength: 8 }), { maxLength: 2 }),
});

/** One edge for each pair, and a search before each optional edge. */
class Pairwise {
  waitsFor = Array.from({ length: COUNT }, () => []);

  add({ node, direction, members }, { optional }) {
    for (const member of members) {
      const [from, to] = direction === "after" ? [node, member] : [member, node];
      if (!optional || (from !== to && !waits(this, COUNT).includes(`${to}>${from}`))) this.waitsFor[from].push(to);
    }
  }
}

Deno.test("the graph orders changes as a pairwise model does, cycles included", async () => {
  const property = fc.property(scenario, ({ groups, required, rounds }) => {
    const resolve = (link) => ({ ...link, group: `g${link.group}`, members: groups[link.group] });
    const [graph, model] = [new GraphBuilder(COUNT), new Pairwise()];
    for (const link of required.map(resolve)) {
      graph.require(link);
      model.add(link, { optional: false });
    }
    const pairs = waits(model, COUNT);
    const cycle = graph.findCycle();
    assert.equal(cycle !== undefined, pairs.some((pair) => pair[0] === pair[2]));
    if (cycle) {
      for (const [index, from] of cycle.entries()) {
        assert.ok(model.waitsFor[from].includes(cycle[(index + 1) % cycle.length]));
      }
      return;
    }

    for (const links of rounds.map((round) => round.map(resolve))) {
      graph.prefer(links);
      for (const link of links) model.add(link, { optional: true });
    }
    assert.equal(graph.findCycle(), undefined);
    assert.deepEqual(waits(graph.build(), COUNT), waits(model, COUNT));
  });
  await fc.assert(property, { seed: 1, numRuns: 1500 });
});

Deno.test("a rule between two groups costs edges for the sum of their sizes", () => {
  const members = Array.from({ length: 1000 }, (_, index) => index);
  const graph = new GraphBuilder(2000);
  graph.prefer(members.map((index) => ({ node: 1000 + index, direction: "after", group: "first", members })));
  assert.equal(graph.build().waitsFor.flat().length, 2000);
});

Deno.test("a long chain does not overflow the stack", () => {
  const graph = new GraphBuilder(10_000);
  for (let node = 0; node < 10_000; node++) {
    graph.require({ node, direction: "after", group: `g${node}`, members: [(node + 1) % 10_000] });
  }
  assert.equal(graph.findCycle().length, 10_000);
});
