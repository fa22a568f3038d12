/** Levels that are data. */
import { Result, Schema } from "effect"
import { stringify } from "yaml"
import { type Content, findFactor, isGenerated, lookUpLevel } from "#harness-space"
import { InputError, type Level, type Levels } from "#protocol"
import type { HarnessCatalog } from "../catalog.ts"
import { type FactorDefinition, generatorLevels } from "../factor.ts"
import { checkData, type Flaw } from "./check-data.ts"
import { asksToGenerate, generatorSchema, poolOverlap, trialsOf } from "./generators.ts"
import { isProvided, isReplaceableLevel, withoutRules } from "./replace.ts"

/** The content of each level, by factor and then by name. */
export type DataLevels = Readonly<Record<string, Readonly<Record<string, unknown>>>>

const levelName = /^[A-Za-z][\w-]{0,63}$/
export const LevelName = Schema.String.check(Schema.isPattern(levelName))

export const misnamed = (level: string): string | undefined =>
  levelName.test(level)
    ? undefined
    : `The level name "${level}" must start with a letter, and hold up to 64 letters, digits, - and _.`

/** The levels of `backend` name programs. */
export const takesData = ({ name }: FactorDefinition): boolean => name !== "backend"

type Entries = FactorDefinition["levels"]

/** A generator with a held-out pool adds a second level, `NAME-heldout`. `earlier` holds the levels added so far. */
const entriesFor = (
  factor: FactorDefinition,
  earlier: ReadonlyMap<Level, unknown>,
  level: string,
  content: unknown,
): Result.Result<Entries, Flaw> =>
  Result.gen(function* () {
    const refuse = (message: string): Result.Result<never, Flaw> => Result.fail({ path: [], message })
    const check = (schema: Schema.Top, given: unknown): Result.Result<unknown, Flaw> =>
      Result.mapError(checkData(schema, given), ({ path, message }) => ({
        path,
        message: `In ${factor.name}=${level}: ${message}`,
      }))
    const odd = misnamed(level)
    if (odd !== undefined) yield* refuse(odd)
    let added: Entries = [[level, content as Content]]
    if (factor.generator && asksToGenerate(content)) {
      yield* check(generatorSchema(factor.generator.pool), content)
      const { train, heldout } = content.generate
      added = generatorLevels(level, train, heldout).slice(0, heldout === undefined ? 1 : 2)
      for (const pool of heldout === undefined ? [train] : [train, heldout])
        for (const drawn of trialsOf(factor, pool)) yield* check(factor.content, drawn)
    } else yield* check(factor.content, content ?? undefined)
    for (const [name] of added)
      if (earlier.has(name) || (lookUpLevel(factor, name) && !isReplaceableLevel(factor, name)))
        yield* refuse(`${factor.name} has a level ${name} already. Choose another name.`)
    const overlap = poolOverlap({ ...factor, levels: added }, () => true)
    return overlap === undefined ? added : yield* refuse(overlap)
  })

/** A flaw's path starts with the factor and the level. */
export const addLevels = (catalog: HarnessCatalog, levels: DataLevels): Result.Result<HarnessCatalog, Flaw> =>
  Result.gen(function* () {
    let grown = catalog
    for (const [name, added] of Object.entries(levels)) {
      yield* Result.mapError(findFactor(catalog, name), ({ message }) => ({ path: [name], message }))
      const at = grown.factors.findIndex((factor) => factor.name === name)
      const factor = grown.factors[at]!
      if (!takesData(factor))
        return yield* Result.fail({
          path: [name],
          message: `The levels of ${name} are programs, and cannot be given as data.`,
        })
      const own = new Map<Level, Content>()
      for (const [level, content] of Object.entries(added)) {
        const entries = yield* Result.mapError(entriesFor(factor, own, level, content), ({ path, message }) => ({
          path: [name, level, ...path],
          message,
        }))
        for (const entry of entries) own.set(...entry)
      }
      for (const [level] of factor.levels) if (own.has(level)) grown = withoutRules(grown, name, level)
      const kept = factor.levels.filter(([level]) => !own.has(level))
      grown = { ...grown, factors: grown.factors.with(at, { ...factor, levels: [...kept, ...own] }) }
    }
    return grown
  })

/** A new catalog, with these levels too. They are checked as those of a space file are. */
export const extendCatalog = (catalog: HarnessCatalog, levels: DataLevels): Result.Result<HarnessCatalog, InputError> =>
  Result.mapError(addLevels(catalog, levels), ({ message }) => new InputError({ message }))

/** The text of a space file whose one harness has these levels of the catalog, and so the same id. */
export const harnessFile = (levels: Levels, catalog: HarnessCatalog): string => {
  const named = catalog.factors.filter(({ name }) => name in levels)
  const modules = named.flatMap(({ module }) => module ?? [])
  const own = named.flatMap((factor) => {
    const [level, content] = lookUpLevel(factor, levels[factor.name]!)!
    const data = isGenerated(content) && factor.generator ? { generate: { train: content.pool } } : content
    return isProvided(factor, level) ? [] : [[factor.name, { [level]: data }] as const]
  })
  const [first] = catalog.factors
  const factors =
    named.length > 0 ? named.map(({ name }) => [name, levels[name]]) : [[first!.name, first!.levels[0]![0]]]
  return stringify(
    {
      version: 1,
      modules: modules.length > 0 ? modules.map(({ path }) => path) : undefined,
      levels: own.length > 0 ? Object.fromEntries(own) : undefined,
      factors: Object.fromEntries(factors) as Levels,
    },
    { aliasDuplicateObjects: false, lineWidth: 0 },
  )
}
