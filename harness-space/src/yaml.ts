/** Reading YAML so that every complaint names its file and line. Text is kept as typed: `8000` and `"8000"` are alike. */
import { Result } from "effect"
import { type Document, isAlias, isMap, isNode, isScalar, isSeq, LineCounter, parseDocument, visit } from "yaml"
import { InputError } from "#protocol"
import { unknownName } from "./names.ts"

export type Read<A> = Result.Result<A, InputError>
export interface Entry {
  readonly name: string
  readonly key: unknown
  readonly value: unknown
}

export interface Reader {
  readonly root: unknown
  readonly refuse: (node: unknown, message: string) => Read<never>
  /** Adds the node's place to a failure. */
  readonly at: <A>(node: unknown, result: Read<A>) => Read<A>
  readonly text: (node: unknown) => Read<string>
  /** A lone value is a list of one. */
  readonly items: (node: unknown) => ReadonlyArray<unknown>
  readonly data: (node: unknown) => Read<unknown>
  /** The key or item that the path leads to, or the last one on the way that is there. */
  readonly follow: (node: unknown, path: ReadonlyArray<unknown>) => unknown
  readonly entries: (node: unknown, example: string) => Read<ReadonlyArray<Entry>>
  /** A key with no value counts as absent. */
  readonly fields: <K extends string>(node: unknown, keys: ReadonlyArray<K>) => Read<Partial<Record<K, unknown>>>
}

const MAX_CHARACTERS = 20_000_000

/** Where the first key is that repeats one of its map. The library's own check compares every pair of keys. */
const repeatedKeyIn = (document: Document): number | undefined => {
  let offset: number | undefined
  visit(document, {
    Map: (_, { items }) => {
      const seen = new Set<unknown>()
      for (const { key } of items) {
        if (!isScalar(key)) continue
        if (seen.has(key.value)) offset = Math.min(offset ?? Infinity, key.range![0])
        seen.add(key.value)
      }
    },
  })
  return offset
}

export const readYaml = (file: string, source: string): Read<Reader> => {
  const lineCounter = new LineCounter()
  const errorAt = (offset: number, message: string): InputError =>
    new InputError({ message: `${file}:${lineCounter.linePos(offset).line || 1}: ${message}` })
  if (source.length > MAX_CHARACTERS) return Result.fail(errorAt(0, `The limit is ${MAX_CHARACTERS} characters.`))
  if (source.includes("\0") || source.includes("\uFFFD"))
    return Result.fail(errorAt(0, "This is not UTF-8 text. Save the file as UTF-8."))
  const document = parseDocument(source.replace(/\r\n?/g, "\n"), {
    lineCounter,
    prettyErrors: false,
    uniqueKeys: false,
  })
  const [broken] = document.errors
  if (broken) return Result.fail(errorAt(broken.pos[0], `This is not valid YAML: ${broken.message}`))
  const repeated = repeatedKeyIn(document)
  if (repeated !== undefined) return Result.fail(errorAt(repeated, "This is not valid YAML: Map keys must be unique"))

  const resolved = (node: unknown): unknown => (isAlias(node) ? (node.resolve(document) ?? node) : node)
  const isEmpty = (node: unknown): boolean => !node || (isScalar(node) && node.value === null)
  const placed = (node: unknown, message: string): InputError =>
    errorAt((isNode(node) && node.range?.[0]) || 0, message)
  const refuse: Reader["refuse"] = (node, message) => Result.fail(placed(node, message))
  const text: Reader["text"] = (node) =>
    isScalar(node) ? Result.succeed(String(node.value).trim()) : refuse(node, "Expected one name or number here.")
  const entries: Reader["entries"] = (node, example) => {
    if (isEmpty(node)) return Result.succeed([])
    if (!isMap(node)) return refuse(node, `Expected keys and values here, such as ${example}.`)
    return Result.all(
      node.items.map(({ key, value }) => Result.map(text(key), (name) => ({ name, key, value: resolved(value) }))),
    )
  }
  const follow: Reader["follow"] = (node, [step, ...rest]) => {
    const pair = isMap(node) ? node.items.find(({ key }) => String(key) === String(step)) : undefined
    const inner = resolved(isSeq(node) ? node.items[Number(step)] : pair?.value)
    return (rest.length > 0 ? follow(inner, rest) : undefined) ?? pair?.key ?? inner
  }
  return Result.succeed({
    root: document.contents,
    follow,
    data: (node) =>
      Result.try({
        // An alias that holds itself throws here, as one that multiplies does.
        try: (): unknown => JSON.parse(JSON.stringify(isNode(node) ? node.toJS(document) : null)),
        catch: () => placed(node, "An alias (*name) here is unknown, or repeats too much. Write the value out."),
      }),
    refuse,
    text,
    entries,
    at: (node, result) => Result.mapError(result, ({ message }) => placed(node, message)),
    items: (node) => (isSeq(node) ? node.items.map(resolved) : isEmpty(node) ? [] : [node]),
    fields: <K extends string>(node: unknown, keys: ReadonlyArray<K>) =>
      Result.flatMap(entries(node, `"${keys[0]}: ..."`), (found): Read<Partial<Record<K, unknown>>> => {
        const fields: Partial<Record<K, unknown>> = {}
        for (const { name, key, value } of found) {
          const known = keys.find((candidate) => candidate === name)
          if (known === undefined) return refuse(key, unknownName("key", name, keys))
          if (!isEmpty(value)) fields[known] = value
        }
        return Result.succeed(fields)
      }),
  })
}
