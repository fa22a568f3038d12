import * as fc from "fast-check"
import { expect, test } from "vitest"
import { seeded } from "#harness-space"
import { boundsOf, differenceOf, meanRewardOf, studentT } from "../src/statistics.ts"

const unit = [0, 1]
const clusters = (rows) =>
  new Map(rows.map(([sum, graded, planned = graded], task) => [String(task), { sum, graded, planned }]))
const alike = (count, row) => clusters(Array.from({ length: count }, () => row))

test.each([
  [1, 12.7062],
  [5, 2.5706],
  [9, 2.2622],
  [19, 2.093],
  [120, 1.9799],
])("t with %i degrees is %f", (degrees, value) => expect(studentT(degrees)).toBeCloseTo(value, 3))

test("five tasks that all pass, or all fail, leave room for doubt", () => {
  expect(meanRewardOf(alike(5, [18, 18]), unit)).toEqual({ estimate: 1, low: expect.closeTo(0.39, 2), high: 1 })
  expect(meanRewardOf(alike(5, [0, 18]), unit)).toEqual({ estimate: 0, low: 0, high: expect.closeTo(0.61, 2) })
  expect(differenceOf(alike(5, [1, 1]), alike(5, [18, 18]), unit).high).toBeGreaterThan(0.5)
  expect(differenceOf(alike(5, [18, 18]), alike(5, [18, 18]), unit).high).toBeGreaterThan(0.04)
})

test("tasks that all score alike leave room for a kind that the sample missed", () => {
  const { low, high } = meanRewardOf(alike(20, [90, 100]), unit)
  expect(low).toBeCloseTo(0.9 * 0.1 ** (1 / 20), 10)
  expect(high).toBeGreaterThanOrEqual(1 - 0.1 * 0.1 ** (1 / 20) - 1e-10)
})

test("one task says nothing of the others", () => {
  expect(meanRewardOf(alike(1, [9, 18]), unit)).toEqual({ estimate: 0.5, low: 0, high: 1 })
  expect(differenceOf(alike(1, [9, 18]), alike(1, [0, 18]), unit)).toEqual({ estimate: 0.5, low: -1, high: 1 })
})

test("a hard task that is invalid under most of one split makes no gap", () => {
  const train = clusters([
    [18, 18],
    [0, 18],
    [0, 18],
  ])
  const heldout = clusters([
    [18, 18],
    [0, 2],
    [0, 0],
  ])
  expect(meanRewardOf(heldout, unit).estimate).toBe(0.5)
  expect(differenceOf(train, heldout, unit).estimate).toBe(0)
})

test("every interval has width and holds its estimate, and the bounds hold the mean", async () => {
  const row = fc
    .tuple(fc.nat(4), fc.nat(4), fc.nat(2))
    .map(([won, lost, nulls]) => [won * 5 - lost * 2, won + lost, won + lost + nulls])
  const side = fc.array(row, { maxLength: 8 }).map(clusters)
  const range = [-2, 5]
  const property = fc.property(side, side, (one, other) => {
    const mean = meanRewardOf(one, range)
    for (const { estimate, low, high } of [mean, differenceOf(one, other, range)].filter(Boolean)) {
      expect(low <= estimate && estimate <= high && low < high).toBe(true)
    }
    if (mean === null) return
    expect(boundsOf(one, range).low).toBeLessThanOrEqual(mean.estimate + 1e-9)
    expect(boundsOf(one, range).high).toBeGreaterThanOrEqual(mean.estimate - 1e-9)
  })
  await fc.assert(property, { seed: 1, numRuns: 300 })
})

/** Each task's pass rate is uniform on [from, to], and lower under the second split by `gap` on average. */
test.each([
  { tasks: 20, episodes: [18, 18], from: 0, to: 1, gap: 0 },
  { tasks: 20, episodes: [18, 18], from: 0.2, to: 0.6, gap: 0.1 },
  { tasks: 20, episodes: [1, 18], from: 0.3, to: 1, gap: 0.15 },
  { tasks: 20, episodes: [18, 18], from: 0, to: 0.2, gap: 0, most: 0.98 },
  { tasks: 100, episodes: [1, 6], from: 0.2, to: 1, gap: 0.1 },
])("simulated 95% intervals cover about that often: %j", ({ tasks, episodes, from, to, gap, most = 0.97 }) => {
  const { float } = seeded("coverage", tasks, from)
  const passes = (count, rate) => {
    let sum = 0
    for (let episode = 0; episode < count; episode++) sum += Number(float() < rate)
    return [sum, count]
  }
  const runs = 2000
  const covered = { mean: 0, gap: 0 }
  const holds = ({ low, high }, truth) => Number(low <= truth && truth <= high) / runs
  for (let run = 0; run < runs; run++) {
    const rates = Array.from({ length: tasks }, () => from + (to - from) * float())
    const one = clusters(rates.map((rate) => passes(episodes[0], rate)))
    const other = clusters(rates.map((rate) => passes(episodes[1], rate - 2 * gap * float())))
    covered.mean += holds(meanRewardOf(one, unit), (from + to) / 2)
    covered.gap += holds(differenceOf(one, other, unit), gap)
  }
  expect(covered.mean).toBeGreaterThanOrEqual(0.93)
  expect(covered.mean).toBeLessThanOrEqual(most)
  expect(Math.abs(covered.gap - 0.95)).toBeLessThanOrEqual(0.02)
})
