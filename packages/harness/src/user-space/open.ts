import { Effect } from "effect"
import { readFile, stat } from "node:fs/promises"
import { nearestName, presetNames, resolveLocked, resolveSpace, type Space } from "#harness-space"
import { InputError, messageOf } from "#protocol"
import { catalog as builtin, type HarnessCatalog } from "../catalog.ts"
import { catalogFor } from "./additions.ts"
import { openLock } from "./lock-file.ts"

export interface OpenedSpace {
  readonly space: Space
  /** The built-in factors, with the levels and factors that the file adds. */
  readonly catalog: HarnessCatalog
}

export interface OpenOptions {
  /** Those allowed, the preferred one first. */
  readonly backends: ReadonlyArray<string>
  /** No policy will run, so the lock need not remember `train` as trained on. */
  readonly looking?: boolean
}

const unreadable = (file: string, cause: unknown): InputError => {
  const nearest = nearestName(file, presetNames)
  const hint =
    nearest === undefined ? `The presets are ${presetNames.join(" and ")}.` : `Did you mean the preset ${nearest}?`
  return new InputError({
    message: `--space ${file} is no preset, and cannot be read as a file (${messageOf(cause)}). ${hint}`,
  })
}

/** Opens a preset or a space file. A file's lock is obeyed, and brought up to date before anything can run. */
export const openSpace = Effect.fnUntraced(function* (
  nameOrFile: string,
  options: OpenOptions,
): Effect.fn.Return<OpenedSpace, InputError> {
  if (presetNames.includes(nameOrFile))
    return { space: yield* Effect.fromResult(resolveSpace({ preset: nameOrFile }, builtin, options)), catalog: builtin }
  const [text, stats] = yield* Effect.tryPromise({
    try: () => Promise.all([readFile(nameOrFile, "utf8"), stat(nameOrFile)]),
    catch: (cause) => unreadable(nameOrFile, cause),
  })
  const source = { file: nameOrFile, text }
  const catalog = yield* catalogFor(source, builtin)
  // A pipe has no place for a lock.
  const kept = stats.isFile() ? yield* Effect.fromResult(openLock(nameOrFile)) : undefined
  const { space, lock } = yield* Effect.fromResult(resolveLocked(source, catalog, { ...options, ...kept }))
  if (kept) yield* Effect.fromResult(kept.save(lock))
  return { space, catalog }
})
