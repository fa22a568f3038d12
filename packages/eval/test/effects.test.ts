import * as fc from "fast-check"
import { expect, test } from "vitest"
import { seeded } from "#harness-space"
import { fitAdditive } from "../src/report/additive.ts"
import { studentT, studentTail } from "../src/statistics.ts"
import { analysed, byName, everyRow, paper, plantedRun } from "./planted.ts"

const effectsOf = (options) => analysed(plantedRun({ tasks: 12, ...options })).effects
const both = ({ a, b }) => Number(a === "1" && b === "1")

test.each([1, 2, 3, 4, 19, 500])("t with %i degrees leaves 5% in its tails", (degrees) => {
  expect(studentTail(studentT(degrees), degrees)).toBeCloseTo(0.05, 4)
})

test.each([1, 1e12])("harnesses that only a chain of tasks links are told apart, with rewards up to %d", (scale) => {
  const part = (row) => (scale * row) / 100
  const columns = Array.from({ length: 99 }, (_, task) =>
    [task, task + 1].map((row) => ({ row, value: part(row) + (scale * (task % 3)) / 7, graded: 1 })),
  )
  const { means } = fitAdditive(columns, 100)
  for (const [row, mean] of means.entries()) expect((mean - part(row)) / scale).toBeCloseTo(1 / 7, 6)
})

test("in any design, with any holes, an effect that is given is exact", async () => {
  const sizes = { "a=1": -0.2, "a=2": 0.1, "b=1": 0.05, "b=2": 0, "c=1": -0.1, "c=2": 0.15 }
  const reward = (levels, task) =>
    Object.entries(levels).reduce((sum, level) => sum + (sizes[level.join("=")] ?? 0), 0.3 + task / 20)
  let given = 0
  const property = fc.property(fc.subarray(everyRow(3, 3), { minLength: 1 }), fc.nat(), (train, seed) => {
    const invalid = (levels, task) => seeded(seed, task, ...Object.values(levels)).float() < 0.3
    const { levels, interactions } = effectsOf({ design: { train }, tasks: 6, reward, invalid })
    given += levels.length
    for (const { name, estimate, low, high } of [...levels, ...interactions]) {
      expect(estimate).toBeCloseTo(sizes[name] ?? 0, 8)
      expect(low <= estimate && estimate <= high && low < high).toBe(true)
    }
  })
  await fc.assert(property, { seed: 1, numRuns: 100 })
  expect(given).toBeGreaterThan(300)
})

test("levels that always come together get no effect, and do not spoil the others", () => {
  const design = { train: ["000", "110", "001", "111"] }
  const { levels, confounded } = effectsOf({ design, reward: ({ a, c }) => 0.5 * a + 0.25 * c })
  expect(levels).toMatchObject([{ name: "c=1", estimate: expect.closeTo(0.25) }])
  expect(confounded.levels).toEqual(["a=1", "b=1"])
})

test("a level that few tasks can run has the interval of those few", () => {
  const options = { design: { train: ["0", "1", "2"] }, tasks: 40, reward: () => 1 }
  const { "a=1": few, "a=2": many } = byName(
    effectsOf({ ...options, invalid: ({ a }, task) => a === "1" && task > 2 }).levels,
  )
  expect(few.high).toBeGreaterThan(0.9)
  expect(many.high).toBeLessThan(0.1)
})

test("a full factorial finds the one interaction", () => {
  const { interactions, confounded } = effectsOf({ design: { train: everyRow(3, 3) }, reward: both })
  expect(interactions).toHaveLength(12)
  expect(confounded.interactions).toBe(0)
  expect(interactions.filter(({ clear }) => clear)).toMatchObject([
    { levels: { a: "1", b: "1" }, estimate: expect.closeTo(1) },
  ])
})

test("an orthogonal array names no interaction, and calls no idle level clear for what leaks into it", () => {
  const { levels, interactions, confounded } = effectsOf({ design: { train: paper.train }, tasks: 200, reward: both })
  expect([interactions, confounded.interactions]).toEqual([[], 40])
  const idle = levels.filter(({ name }) => /^[cde]/.test(name))
  expect(idle.filter(({ p }) => p < 0.05).length).toBeGreaterThan(0)
  for (const effect of idle) expect(effect).toMatchObject({ clear: false, more: null, needs_harnesses: true })
})

test("a large effect stays clear beside an interaction that cannot be fitted", () => {
  const { levels } = effectsOf({ design: paper, tasks: 40, reward: (at) => 0.2 * both(at) + 0.6 * (at.c === "1") })
  expect(byName(levels)["c=1"].clear).toBe(true)
})
