import { Effect } from "effect"
import { expect, test } from "vitest"
import { seeded } from "#harness-space"
import { byParetoRank, select } from "../src/select.ts"

const budget = 2000

/**
 * A simulated selection among eight children, of which one is `gain` better. Tasks differ in their ease by up to `spread`.
 * A `greedy` policy always does the same on a task under a harness. A `repair` is one child, of which much is expected.
 */
const simulate = (trial, gain, { tasks: count, spread = 0, greedy = false, repair = false }) => {
  const random = seeded("selection", trial, gain, spread, count)
  const children = Array.from({ length: repair ? 1 : 8 }, (_, child) => ({ levels: { child }, edits: {}, reason: "" }))
  const better = trial % children.length
  const ease = Array.from({ length: count }, () => spread * (2 * random.float() - 1))
  const fates = new Map()
  const fateOf = (key) => (greedy && fates.has(key) ? fates : fates.set(key, random.float())).get(key)
  let episodes = 0
  const run = ({ child }, draws) =>
    Effect.sync(() => {
      episodes += draws.length
      const chance = 0.42 + (child === better ? gain : 0)
      return draws.map((draw) => ({
        draw,
        reward: Number(fateOf(9 * draw.task + (child ?? 8)) < chance + ease[draw.task]),
        tokens: 500 + 1000 * random.float(),
        ms: 5000 * random.float(),
      }))
    })
  const tasks = [...ease.keys()]
  const { adopted, standings } = Effect.runSync(
    select({}, children, { budget, run, tasks, seed: () => 0, expectsMuch: repair }),
  )
  expect(episodes).toBeLessThanOrEqual(budget)
  return adopted && (gain === 0 || standings[0].child.levels.child === better)
}
const share = (gain, setting) =>
  Array.from({ length: 1000 }, (_, trial) => simulate(trial, gain, setting)).filter(Boolean).length / 1000

test.each([
  [{ tasks: 750 }, 0.8],
  [{ tasks: 750, spread: 0.4 }, 0.8],
  [{ tasks: 150, spread: 0.4 }, 0.8],
  [{ tasks: 750, repair: true }, 0.8],
  [{ tasks: 30, greedy: true }, 0],
])("in 1,000 simulations with %j, luck is seldom adopted, and 15 points more than %s of the time", (setting, power) => {
  const [luck, found] = [share(0, setting), share(0.15, setting)]
  console.info(`${JSON.stringify(setting)}: a gain claimed ${luck} of the time with none, and ${found} with 15 points`)
  expect(luck).toBeLessThanOrEqual(0.07)
  expect(found).toBeGreaterThan(power)
})

/** The sizes of the batches in which a repair plays, if it gains on every nth task and ties on the others. */
const batchesOf = (nth) => {
  const sizes = []
  const run = ({ child }, draws) =>
    Effect.sync(() => {
      if (child) sizes.push(draws.length)
      return draws.map((draw) => ({ draw, reward: Number(child && draw.task % nth === 0) || 0, tokens: 0, ms: 0 }))
    })
  const trials = { budget, run, tasks: [...Array(1000).keys()], seed: () => 0, expectsMuch: true }
  expect(Effect.runSync(select({}, [{ levels: { child: 1 } }], trials)).adopted).toBe(true)
  return sizes
}

test("a plain gain takes five pairs, and a long test runs many at once", () => {
  expect(batchesOf(1)).toEqual([5])
  expect(Math.max(...batchesOf(40))).toBeGreaterThan(30)
})

test("a cheaper child outranks a dearer one of the same reward, and a better one leads its front", () => {
  const [best, cheap, dear] = [
    [0.9, 900],
    [0.5, 100],
    [0.5, 800],
  ].map(([reward, tokens]) => ({ reward, tokens, ms: 0 }))
  expect(byParetoRank([dear, cheap, best])).toEqual([best, cheap, dear])
})
