/** Simulations with a known truth. TACKROOM_SHOW_COVERAGE=1 prints the figures of docs/reports.md. */
import { expect, test } from "vitest"
import { seeded } from "#harness-space"
import { effectsOf } from "../src/report/effects.ts"
import { pool } from "../src/report/rows.ts"
import { judge } from "../src/report/verdict.ts"
import { differenceOf, meanRewardOf, pairedContrast } from "../src/statistics.ts"
import { everyRow, harnessOf, paper } from "./planted.ts"

const runs = 2000
const unit = [0, 1]
const holds = ({ low, high }, truth) => Number(low <= truth && truth <= high)
const show = (name, figures) => process.env.TACKROOM_SHOW_COVERAGE && console.log(name, JSON.stringify(figures))

const expectWithin = (share, low, high, name) => {
  expect.soft(share, name).toBeGreaterThanOrEqual(low)
  expect.soft(share, name).toBeLessThanOrEqual(high)
}

/** A level, or levels joined by ×, and what it adds to the pass rate. `heldout` is added in that split. */
const settings = [
  { name: "orthogonal, 20 tasks, no gap", design: paper, tasks: 20, planted: { "a=1": -0.1, "b=2": 0.05 } },
  { name: "orthogonal, 50 tasks, a gap", design: paper, tasks: 50, planted: { "c=1": -0.05 }, heldout: -0.08 },
  { name: "orthogonal, 20 tasks, no effect", design: paper, tasks: 20, planted: {} },
  {
    name: "uneven design, 20 tasks, 10% nulls",
    design: { train: paper.train.slice(0, 13), heldout: paper.heldout.slice(2, 9) },
    tasks: 20,
    planted: { "a=1": -0.1, "b=1": 0.05 },
    nulls: 0.1,
  },
  {
    name: "40 tasks, the harder half invalid under one level",
    design: paper,
    tasks: 40,
    planted: { "a=2": -0.05, "b=1": 0.05 },
    invalid: "a=2",
  },
  {
    name: "full factorial, 20 tasks, an interaction",
    design: { train: everyRow(3, 3) },
    tasks: 20,
    planted: { "a=1 × b=1": -0.12 },
    // Over the design, a third of the interaction goes to each of its levels.
    truth: { "a=1": -0.04, "b=1": -0.04 },
  },
]

test.each(settings)("estimates and intervals: $name", (setting) => {
  const { name, design, tasks, planted, truth = {}, heldout = 0, nulls = 0, invalid } = setting
  const { float } = seeded("planted", name)
  const has = ({ levels }, term) => term.split(" × ").every((level) => levels[level[0]] === level[2])
  const layout = Object.entries(design).flatMap(([split, all]) =>
    all.map(harnessOf).map((harness) => ({
      split,
      harness,
      added: Object.entries(planted).map(([term, size]) => (has(harness, term) ? size : 0)),
      picky: invalid !== undefined && has(harness, invalid),
    })),
  )
  const space = { base: harnessOf(design.train[0]), factors: { a: ["0", "1", "2"], b: ["0", "1", "2"] } }
  const meanOver = (split) => {
    const rows = layout.filter((row) => row.split === split)
    return 0.55 + rows.flatMap(({ added }) => added).reduce((sum, size) => sum + size, 0) / rows.length
  }
  const seen = new Map()
  const note = (quantity, interval, value) => {
    const { covered = 0, error = 0 } = seen.get(quantity) ?? {}
    seen.set(quantity, { covered: covered + holds(interval, value), error: error + interval.estimate - value })
  }
  let falseAlarms = 0
  for (let run = 0; run < runs; run++) {
    const rows = layout.map((row) => ({ ...row, cells: new Map() }))
    for (let task = 0; task < tasks; task++) {
      const rate = 0.3 + 0.5 * float()
      // Each task feels each effect to its own degree, from none to twice the mean.
      const felt = Object.keys(planted).map(() => 2 * float())
      for (const { split, added, picky, cells } of rows) {
        if (picky && rate < 0.55) continue
        const chance = added.reduce((sum, size, at) => sum + size * felt[at], rate + (split === "train" ? 0 : heldout))
        const graded = Number(float() >= nulls)
        cells.set(String(task), { sum: graded * Number(float() < chance), graded, planned: 1 })
      }
    }
    const [train, unseen] = ["train", "heldout"].map((split) => pool(rows.filter((row) => row.split === split)))
    if (!invalid) note("mean", meanRewardOf(train, unit), meanOver("train"))
    if (design.heldout)
      note("gap", differenceOf(train, unseen, unit), meanOver("train") - meanOver("heldout") - heldout)
    const { levels, interactions } = effectsOf(rows, space, unit, 0.2)
    const truthOf = (effect) => truth[effect.name] ?? planted[effect.name] ?? 0
    for (const effect of [...levels, ...interactions]) note(effect.name, effect, truthOf(effect))
    falseAlarms += Number(levels.some((effect) => effect.clear && truthOf(effect) === 0))
  }
  const effects = [...seen].filter(([quantity]) => quantity.includes("=")).map(([, { covered }]) => covered / runs)
  show(name, {
    mean: seen.get("mean")?.covered / runs,
    gap: seen.get("gap")?.covered / runs,
    effects: [Math.min(...effects), Math.max(...effects)],
    bias: Math.max(...[...seen.values()].map(({ error }) => Math.abs(error) / runs)),
    falseAlarms: falseAlarms / runs,
  })
  expect([...seen.keys()]).toEqual(expect.arrayContaining(Object.keys(planted)))
  for (const [quantity, { covered, error }] of seen) {
    expectWithin(covered / runs, 0.93, 0.97, quantity)
    expectWithin(error / runs, -0.01, 0.01, `the bias of ${quantity}`)
  }
  expect(falseAlarms / runs).toBeLessThan(0.06)
})

/** How the tasks' pass rates are spread, and their mean. */
const populations = {
  even: [(u) => u, 0.5],
  "all alike": [() => 0.4, 0.4],
  "mostly hard": [(u) => u ** 4, 0.2],
  "always or never": [(u) => Number(u < 0.3), 0.3],
  "near 0 or 1": [(u) => (u < 0.6 ? 0.95 : 0.05), 0.59],
  "seldom passed": [(u) => 0.06 * u, 0.03],
  "a few are hard": [(u) => (u < 0.1 ? 0.1 : 0.9), 0.82],
  "more are hard": [(u) => (u < 0.2 ? 0.1 : 0.9), 0.74],
}

/** Where a sample often has one task of a kind that is four times as common. docs/reports.md states it. */
const shortfalls = { "more are hard 20x72": 0.91 }

test.each(Object.entries(populations))("the mean's interval with other tasks: %s", (name, [rateOf, truth]) => {
  const { float } = seeded("populations", name)
  const figures = {}
  for (const [tasks, episodes] of [
    [5, 18],
    [20, 1],
    [20, 18],
    [20, 72],
    [100, 1],
    [100, 18],
  ]) {
    let covered = 0
    for (let run = 0; run < runs; run++) {
      const clusters = new Map()
      for (let task = 0; task < tasks; task++) {
        const rate = rateOf(float())
        let sum = 0
        for (let episode = 0; episode < episodes; episode++) sum += Number(float() < rate)
        clusters.set(task, { sum, graded: episodes, planned: episodes })
      }
      covered += holds(meanRewardOf(clusters, unit), truth)
    }
    figures[`${tasks}x${episodes}`] = covered / runs
  }
  show(name, figures)
  for (const [size, share] of Object.entries(figures))
    expectWithin(share, shortfalls[`${name} ${size}`] ?? 0.93, 1, size)
})

test("the number of tasks advised finds a difference about four times in five", () => {
  const { float } = seeded("power")
  const contrast = (tasks) => {
    const side = (rate) =>
      new Map(
        Array.from({ length: tasks }, (_, task) => [
          task,
          { sum: Number(float() < rate) + Number(float() < rate), graded: 2, planned: 2 },
        ]),
      )
    return pairedContrast(side(0.55), side(0.45), unit)
  }
  const pilot = { ...contrast(20), estimate: 0.1, variance: (0.55 * 0.45) / 20 }
  const [{ more }] = judge([pilot], 0.2475)
  let found = 0
  for (let run = 0; run < runs; run++) found += Number(judge([contrast(20 + more.tasks)], 0.2475)[0].clear)
  expectWithin(found / runs, 0.77, 0.83, "power")
})
