import { expect, test } from "vitest"
import { evolving, passesInARow, planted, randomSearch, start, weakIn } from "./planted.ts"

const median = (values) =>
  values
    .toSorted((a, b) => a - b)
    .slice(9, 11)
    .reduce((a, b) => a + b) / 2

/** Every seed must name the planted factors and no other, and end with a harness that passes all test tasks. */
const medians = async (weakness) => {
  const engine = await start()
  const policy = weakness.policy(engine.world)
  const [guided, proposed, random] = [[], [], []]
  for (let seed = 0; seed < 20; seed++) {
    const { best, rounds } = await evolving(engine.world, policy, { start: weakness.start, seed, rounds: 1 })
    expect(best.test).toBe(1)
    expect(rounds[0].blames.map(({ factor }) => factor).toSorted()).toEqual(Object.keys(weakness.start).toSorted())
    guided.push(rounds[0].episodes)
    proposed.push(rounds[0].episodes - 2 * rounds[0].children[0].episodes)
    random.push(await randomSearch(engine, policy, seed))
    engine.records.length = 0
  }
  console.info(
    `${Object.keys(weakness.start).join()}: a median of ${median(guided)} episodes (${median(proposed)} until proposed), and ${median(random)} at random (${median(random) - passesInARow} until drawn)`,
  )
  return [median(guided), median(random)]
}

test.each([
  planted.habit,
  weakIn("workflow", "tool_names", "observation", "syntax"),
  weakIn("prompt", "syntax", "tool_names", "faults"),
])("$start is repaired in at most half the episodes of a random search", async (weakness) => {
  const [guided, random] = await medians(weakness)
  expect(guided).toBeLessThanOrEqual(random / 2)
})

// So many harnesses suit these that half of a random search's episodes cannot hold a failure, a rerun for each factor and five pairs.
test.each([
  { ...weakIn("tool_names"), most: 16 },
  { ...weakIn("workflow", "tool_names", "observation"), most: 26 },
  { ...weakIn("prompt", "syntax", "faults"), most: 25 },
])("$start is repaired in $most episodes", async (weakness) => {
  const [guided, random] = await medians(weakness)
  expect(guided).toBeLessThanOrEqual(weakness.most)
  expect(random / 2).toBeLessThan(1 + Object.keys(weakness.start).length + 2 * 5)
})
