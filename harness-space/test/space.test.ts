import { expect, test } from "vitest"
import { describeSpace, parseLevels } from "#harness-space"
import { catalog, numbered, ok, preset, readFile, refusal, take, wideCatalog } from "./catalogs.ts"

test("paper has the published rows", () => {
  const { size, splits, factors } = preset("paper")
  const digits = ({ levels }) =>
    Object.keys(factors)
      .map((name) => factors[name].indexOf(levels[name]))
      .join("")
  expect(size).toBe(243)
  expect(splits.train.map(digits).join(" ")).toBe(
    "00000 01111 02222 10011 11122 12200 20102 21210 22021 00221 01002 02110 10120 11201 12012 20212 21020 22101",
  )
  expect(splits.heldout.map(digits).join(" ")).toBe(
    "02112 21120 01022 22001 01201 10021 00012 00101 02220 10110 10222 11000 12102 12211 20200 21112 21221 22010",
  )
})

test("ids are distinct, follow content, and outlast new factors", () => {
  const paper = preset("paper")
  expect(new Set(ok(paper.list("all")).map(({ id }) => id)).size).toBe(243)
  expect(preset("paper", wideCatalog).splits).toEqual(paper.splits)
  expect(ok(paper.harness({ backend: "namespace" })).id).toBe(preset("full").base.id)
  expect(ok(paper.harness({ window: "8000" }))).toEqual(ok(paper.harness(ok(parseLevels("window=8000")))))
  const idWith = (content) => {
    const levels = catalog.factors[0].levels.with(0, ["direct", content])
    return preset("paper", { factors: catalog.factors.with(0, { name: "prompt", levels }) }).base.id
  }
  expect(idWith({ a: 1, b: 2 })).toBe(idWith({ b: 2, a: 1 }))
  expect(idWith({ a: 1, b: 2 })).not.toBe(idWith({ a: 1, b: 3 }))
})

test.each(["paper", "full"])("no outside change brings a held-out row of %s into training", (name) => {
  const space = preset(name)
  for (const { levels } of space.splits.train)
    expect(space.membership(levels)).toEqual({ split: "train", heldOut: false })
  for (const { levels } of space.splits.heldout)
    for (const change of [{}, { window: 7999 }, { backend: "docker" }, { backend: "memory" }])
      expect(space.membership({ ...levels, ...change }).heldOut).toBe(true)
})

test("full trains on the same rows whatever the backends, and is orthogonal on one", () => {
  const rows = (backends) =>
    preset("full", catalog, backends).splits.train.map(({ levels }) => ({ ...levels, backend: "" }))
  expect(rows(["namespace", "docker", "memory"])).toEqual(rows(["memory"]))
  const { balance } = describeSpace(preset("full", catalog, ["memory"]))
  expect(balance.train).toEqual({ level_spread: 0, pair_spread: 0, missing_pairs: 0 })
  expect(balance.heldout.level_spread).toBe(0)
})

test("a conflict is in no split and no draw", () => {
  const space = preset("full", wideCatalog)
  const rows = [...Object.values(space.splits).flat(), ...take(ok(space.draw("all", 1)), 500)]
  expect(new Set(rows.filter(({ levels }) => levels.syntax === "fenced").map(({ levels }) => levels.toolset))).toEqual(
    new Set(["shell"]),
  )
  expect(refusal(space.harness({ syntax: "fenced" }))).toContain("needs the shell toolset")
})

const example = `version: 1
factors:
  prompt: [direct, product, narrative]
  workflow: [free, plan, verify]
  syntax: [native, hermes, xml]
  window: [128000, "8000"]
  driver: [builtin, codex]
design: first-order
holdout:
  combinations: 6
  levels: {syntax: [xml]}
  drivers: [codex]
constraints:
  - never: {prompt: product, workflow: plan}
  - {if: {workflow: verify}, require: {window: 128000}}
weights: {prompt: {narrative: 8}}
`

test.each(["first-order", "orthogonal", "cover", "full", "{random: 9}"])(
  "a file with design %s has disjoint splits",
  (design) => {
    const space = ok(readFile(example.replace("first-order", design)))
    expect(Object.keys(space.splits)).toEqual(["train", "heldout", "heldout-levels", "external"])
    expect(space.splits.train[0]).toEqual(space.base)
    for (const [split, rows] of Object.entries(space.splits))
      for (const { levels } of rows) {
        expect(space.membership(levels)).toEqual({ split, heldOut: split !== "train" })
        expect([levels.syntax === "xml", levels.driver === "codex"]).toEqual([
          split === "heldout-levels",
          split === "external",
        ])
        expect(levels).not.toMatchObject({ prompt: "product", workflow: "plan" })
        expect(levels).not.toMatchObject({ workflow: "verify", window: 8000 })
      }
    expect(space.membership({ driver: "codex@1.2", prompt: "product" }).heldOut).toBe(true)
  },
)

test("weights set the share of draws", () => {
  const space = ok(readFile("factors: {prompt: [direct, product]}\nweights: {prompt: {product: 4}}"))
  for (const split of ["train", "all"])
    expect(
      take(ok(space.draw(split, 3)), 4000).filter(({ levels }) => levels.prompt === "product").length / 4000,
    ).toBeCloseTo(0.8, 1)
})

test.each([
  ["  prompt:", "  promt:", 'space.yaml:3: Unknown factor "promt". Did you mean "prompt"?'],
  ["hermes", "hermse", 'space.yaml:5: Unknown syntax level "hermse". Did you mean "hermes"?'],
  ["holdout", "hold_out", 'space.yaml:9: Unknown key "hold_out". Did you mean "holdout"?'],
  ["[xml]", "[native]", "space.yaml:11: A base level cannot be held out"],
  ["combinations: 6", "combinations: 600", "space.yaml:10: Only "],
  ["  driver:", "  prompt: [direct]\n  driver:", "space.yaml:7: This is not valid YAML: Map keys must be unique"],
  ["version: 1", "version: 2", "space.yaml:1: This Tackroom reads"],
  ["  driver:", "  backend: [docker]\n  driver:", "space.yaml:7: The backend docker is not allowed"],
  ["prompt: product, workflow: plan", "prompt: direct", "space.yaml:14: This rules out the base harness"],
])("changing %s to %s is refused with its line", (from, to, message) => {
  expect(refusal(readFile(example.replace(from, to)))).toContain(message)
})

test("a space of 10^12 is designed and sampled, but not listed", () => {
  const large = numbered(Array(12).fill(10))
  const factors = Object.fromEntries(large.factors.map(({ name, levels }) => [name, levels.map(([level]) => level)]))
  const space = ok(readFile(JSON.stringify({ factors }), large))
  expect(describeSpace(space).balance.train.missing_pairs).toBe(0)
  expect(take(ok(space.draw("all", 1)), 5)).toEqual(take(ok(space.draw("all", 1)), 5))
  expect(take(ok(space.draw("all", 1)), 5)).not.toEqual(take(ok(space.draw("all", 2)), 5))
  expect(refusal(space.list("all"))).toContain("1000000000000 harnesses")
})

test.each(["\r\n", "\r"])("a file with a BOM and %j line ends gives the same splits", (end) => {
  expect(ok(readFile(`\uFEFF${example.replaceAll("\n", end)}`)).splits).toEqual(ok(readFile(example)).splits)
})

test.each([2, 3, 4])("full pairs each of %i backends with every level", (count) => {
  const space = preset("full", catalog, ["namespace", "docker", "memory", "kubernetes"].slice(0, count))
  expect(describeSpace(space).balance.train).toMatchObject({ level_spread: 0, missing_pairs: 0 })
})

const withEveryLevel = (sizes, more = {}) => {
  const large = numbered(sizes)
  const factors = Object.fromEntries(large.factors.map(({ name, levels }) => [name, levels.map(([level]) => level)]))
  return ok(readFile(JSON.stringify({ factors, ...more }), large))
}
const levelsIn = (rows, factor) => new Set(rows.map(({ levels }) => levels[factor])).size

test("64 levels by 64 by 3 take about 128 rows, which hold every level", () => {
  const space = withEveryLevel([64, 64, 3], { constraints: [{ never: { f0: ["l5", "l6"], f2: ["l0", "l1"] } }] })
  for (const rows of [space.splits.train, ok(space.list("cover"))]) {
    expect(rows.length).toBeLessThanOrEqual(135)
    expect(rows[0]).toEqual(space.base)
    expect(["f0", "f1", "f2"].map((factor) => levelsIn(rows, factor))).toEqual([64, 64, 3])
    for (const { levels } of rows) ok(space.harness(levels))
  }
})

test("a factor has thousands of levels, of which hundreds are held out", () => {
  const held = Array.from({ length: 300 }, (_, at) => `l${2700 + at}`)
  const space = withEveryLevel([3000, 3, 3], { holdout: { combinations: 50, levels: { f0: held } } })
  const { train, heldout, "heldout-levels": unseen } = space.splits
  expect([train.length, levelsIn(train, "f0"), heldout.length, levelsIn(unseen, "f0")]).toEqual([2700, 2700, 50, 300])
  expect(unseen.length).toBeLessThan(5300)
  expect(describeSpace(space).balance.train).toEqual({ level_spread: 0, pair_spread: 0, missing_pairs: 0 })
})
