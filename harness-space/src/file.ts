/** Reads what a space file asks for. */
import { Result } from "effect"
import type { Level } from "#protocol"
import { type Ban, baseRow, isBanned, range } from "./design/grid.ts"
import type { Weights } from "./draw.ts"
import { BACKEND, type Column, DRIVER, type Layout, makeLayout } from "./layout.ts"
import type { Catalog } from "./model.ts"
import { findFactor, findLevel, heldGenerators, heldLookAlikes, lookUpLevel, unknownName } from "./names.ts"
import { type Entry, type Read, type Reader, readYaml } from "./yaml.ts"

export const MAX_LEVELS = 10_000
export const MAX_CHOSEN = 5000

/** `modules` and `levels` add to the catalog, so the code that builds the catalog reads them. */
export const fileKeys = [
  "factors",
  "design",
  "holdout",
  "constraints",
  "weights",
  "levels",
  "modules",
  "version",
] as const
export const designNames = ["orthogonal", "cover", "first-order", "full", "random"] as const

export type Design = (typeof designNames)[number] | { readonly runs: number; readonly seed: number }
export type Cell = readonly [column: number, level: number]

export interface Definition {
  readonly layout: Layout
  readonly weights: Weights | undefined
  readonly design: Design
  readonly combinations: number
  readonly levels: ReadonlyArray<Cell>
  readonly drivers: ReadonlyArray<Cell>
  /** Fails at the line of that part of the file. */
  readonly refuse: (part: "factors" | "design" | "combinations" | "levels" | "drivers", message: string) => Read<never>
}

interface Scope {
  readonly yaml: Reader
  readonly catalog: Catalog
  readonly columns: ReadonlyArray<Column>
}

const readInt = (yaml: Reader, node: unknown, least: number, most: number): Read<number> =>
  Result.flatMap(yaml.text(node), (text) =>
    /^\d+$/.test(text) && Number(text) >= least && Number(text) <= most
      ? Result.succeed(Number(text))
      : yaml.refuse(node, `Expected a whole number from ${least} to ${most}, not "${text}".`),
  )

const readColumn = (yaml: Reader, catalog: Catalog, backends: ReadonlyArray<string>, entry: Entry): Read<Column> =>
  Result.gen(function* () {
    const { name, key, value } = entry
    const factor = yield* yaml.at(key, findFactor(catalog, name))
    const nodes = yaml.items(value)
    if (nodes.length === 0 || nodes.length > MAX_LEVELS)
      return yield* yaml.refuse(key, `List from 1 to ${MAX_LEVELS} levels of ${name}.`)
    const levels = new Set<Level>()
    for (const node of nodes) {
      const level = yield* yaml.at(node, findLevel(factor, yield* yaml.text(node)))
      if (levels.has(level)) return yield* yaml.refuse(node, `${name} lists ${level} twice. Remove one.`)
      if (name === BACKEND && !backends.includes(String(level))) {
        const fix = `Remove it, or add it to --backend (now ${backends.join(",")}).`
        return yield* yaml.refuse(node, `The backend ${level} is not allowed here. ${fix}`)
      }
      levels.add(level)
    }
    return { name, levels: [...levels] }
  })

const columnAt = ({ yaml, catalog, columns }: Scope, { name, key }: Entry): Read<number> =>
  Result.flatMap(yaml.at(key, findFactor(catalog, name)), () => {
    const at = columns.findIndex((column) => column.name === name)
    return at < 0 ? yaml.refuse(key, `${name} is not under "factors". Add it there.`) : Result.succeed(at)
  })

const levelAt = ({ yaml, catalog, columns }: Scope, column: number, node: unknown): Read<number> =>
  Result.gen(function* () {
    const { name, levels } = columns[column]!
    const typed = yield* yaml.text(node)
    const known = lookUpLevel(yield* findFactor(catalog, name), typed)
    if (!known) return yield* yaml.refuse(node, unknownName(`${name} level`, typed, levels))
    if (levels.includes(known[0])) return levels.indexOf(known[0])
    return yield* yaml.refuse(node, `${typed} is not among the levels of ${name} under "factors". Add it there.`)
  })

const readChoice = (scope: Scope, entry: Entry): Read<Ban[number]> =>
  Result.gen(function* () {
    const column = yield* columnAt(scope, entry)
    const levels = yield* Result.all(scope.yaml.items(entry.value).map((node) => levelAt(scope, column, node)))
    if (levels.length === 0) return yield* scope.yaml.refuse(entry.key, `Name a level of ${entry.name}.`)
    return [column, levels] as const
  })

/** Reads `{factor: levels, ...}`. */
const readChoices = (scope: Scope, node: unknown): Read<Ban> =>
  Result.flatMap(scope.yaml.entries(node, "{prompt: [narrative]}"), (entries) =>
    Result.all(entries.map((entry) => readChoice(scope, entry))),
  )

const readConstraint = (scope: Scope, node: unknown): Read<ReadonlyArray<Ban>> =>
  Result.gen(function* () {
    const { yaml, columns } = scope
    const fields = yield* yaml.fields(node, ["never", "if", "require"])
    const never = yield* readChoices(scope, fields.never)
    const when = yield* readChoices(scope, fields.if)
    const required = yield* readChoices(scope, fields.require)
    if (never.length > 0 ? when.length + required.length > 0 : when.length === 0 || required.length === 0)
      return yield* yaml.refuse(node, 'A constraint has either "never", or both "if" and "require".')
    const others = ([at, levels]: Ban[number]): Ban[number] => [
      at,
      range(columns[at]!.levels.length).filter((level) => !levels.includes(level)),
    ]
    const bans = never.length > 0 ? [never] : required.map((choice) => [...when, others(choice)])
    const { grid } = makeLayout(scope.catalog, [], columns, bans)
    if (!isBanned(grid, baseRow(grid))) return bans
    return yield* yaml.refuse(node, "This rules out the base harness. Change it, or list other levels first.")
  })

const readWeights = (scope: Scope, node: unknown): Read<Weights> =>
  Result.gen(function* () {
    const { yaml, columns } = scope
    const weights = columns.map(({ levels }) => levels.map(() => 1))
    for (const entry of yield* yaml.entries(node, "prompt: {direct: 2}")) {
      const column = yield* columnAt(scope, entry)
      for (const { key, value } of yield* yaml.entries(entry.value, "{direct: 2}")) {
        const weight = Number(yield* yaml.text(value))
        if (!(weight >= 1e-6 && weight <= 1e6))
          return yield* yaml.refuse(key, "A weight is a number from 0.000001 to 1000000.")
        weights[column]![yield* levelAt(scope, column, key)] = weight
      }
    }
    return weights
  })

const readDesign = (yaml: Reader, node: unknown): Read<Design> =>
  Result.gen(function* () {
    const name = node === undefined ? designNames[0] : Result.getOrUndefined(yaml.text(node))
    if (name !== undefined)
      return (
        designNames.find((known) => known === name) ??
        (yield* yaml.refuse(node, unknownName("design", name, designNames)))
      )
    const { random, seed } = yield* yaml.fields(node, ["random", "seed"])
    return {
      runs: yield* readInt(yaml, random ?? node, 1, MAX_CHOSEN),
      seed: seed === undefined ? 0 : yield* readInt(yaml, seed, 0, 2 ** 32),
    }
  })

const heldCells = (yaml: Reader, node: unknown, choices: Ban): Read<ReadonlyArray<Cell>> =>
  choices.some(([, levels]) => levels.includes(0))
    ? yaml.refuse(node, "A base level cannot be held out, as train holds the base harness. List another level first.")
    : Result.succeed(choices.flatMap(([column, levels]) => levels.map((level): Cell => [column, level])))

export const readSpaceFile = (
  { file, text }: { readonly file: string; readonly text: string },
  catalog: Catalog,
  backends: ReadonlyArray<string>,
): Read<Definition> =>
  Result.gen(function* () {
    const yaml = yield* readYaml(file, text)
    const top = yield* yaml.fields(yaml.root, fileKeys)
    if (top.version !== undefined && (yield* yaml.text(top.version)) !== "1")
      return yield* yaml.refuse(top.version, "This Tackroom reads space files of version 1 only.")
    const entries = yield* yaml.entries(top.factors, "prompt: [direct, product]")
    if (entries.length === 0)
      return yield* yaml.refuse(yaml.root, 'A space needs "factors", such as {prompt: [direct, product]}.')
    const columns = yield* Result.all(entries.map((entry) => readColumn(yaml, catalog, backends, entry)))
    const scope = { yaml, catalog, columns }
    const bans = yield* Result.all(yaml.items(top.constraints).map((node) => readConstraint(scope, node)))
    const weights = top.weights === undefined ? undefined : yield* readWeights(scope, top.weights)
    const layout = makeLayout(catalog, backends, columns, bans.flat())
    const conflict = layout.conflict({})
    if (conflict !== undefined)
      return yield* yaml.refuse(top.factors, `The first levels, the base harness, do not go together: ${conflict}`)

    const holdout = yield* yaml.fields(top.holdout, ["combinations", "levels", "drivers"])
    const listed = yield* heldCells(yaml, holdout.levels, yield* readChoices(scope, holdout.levels))
    const driverEntries = yaml.items(holdout.drivers).map((value) => ({ name: DRIVER, key: value, value }))
    const driverChoices = yield* Result.all(driverEntries.map((entry) => readChoice(scope, entry)))
    const drivers = yield* heldCells(yaml, holdout.drivers, driverChoices)
    const named = [...listed, ...drivers].map(
      ([at, level]) => [columns[at]!.name, columns[at]!.levels[level]!] as const,
    )
    const implied = [...heldGenerators(catalog), ...heldLookAlikes(catalog, named)].flatMap(([factor, level]): Ban => {
      const column = columns.findIndex(({ name }) => name === factor)
      const at = columns[column]?.levels.indexOf(level) ?? -1
      return at < 0 || listed.some((cell) => cell[0] === column && cell[1] === at) ? [] : [[column, [at]]]
    })
    const levels = [...listed, ...(yield* heldCells(yaml, top.factors, implied))]
    const nodes = { ...top, ...holdout, levels: holdout.levels }
    return {
      layout,
      weights,
      design: yield* readDesign(yaml, top.design),
      combinations: holdout.combinations === undefined ? 0 : yield* readInt(yaml, holdout.combinations, 0, MAX_CHOSEN),
      levels,
      drivers,
      refuse: (part, message) => yaml.refuse(nodes[part] ?? top.factors, message),
    }
  })
