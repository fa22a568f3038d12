import { Effect, Predicate } from "effect"
import { existsSync } from "node:fs"
import { readFile, stat } from "node:fs/promises"
import { dirname, join } from "node:path"
import { InputError, messageOf } from "#protocol"
import { type Codec, codecOf } from "./encoding/codec.ts"

export interface Tokenizer {
  readonly name: string
  readonly count: (text: string) => number
  /** Where it is a model's own. */
  readonly pretrained?: Pretrained
}

/** A Hugging Face model's folder, as far as prompts need it. */
export interface Pretrained {
  /** Its tokenizer.json, for threads that start later. The folder may be a checkpoint that is gone by then. */
  readonly file: Uint8Array
  readonly codec: Codec
  readonly template: string | undefined
  /** `bos_token` and the like, which a template may print. */
  readonly namedTokens: Readonly<Record<string, string>>
  readonly eosIds: ReadonlyArray<number>
}

export const defaultTokenizer = "o200k_base"

// Counting is done on the server's thread, which a policy could stall with one long word. Short pieces are quick to
// merge, and those of a repeated character are cached. Each cut can add a token to the count.
const longRun = /(\S{256}|\s{256})/
/** A long run covers one of the text's blocks of 128, so only those need a look. */
const mayHaveLongRun = (text: string): boolean => {
  const block = /\S{128}|\s{128}/y
  for (let at = 0; at < text.length; at += 128) {
    block.lastIndex = at
    if (block.test(text)) return true
  }
  return false
}
const inShortRuns =
  (count: (text: string) => number) =>
  (text: string): number =>
    (mayHaveLongRun(text) ? text.split(longRun) : [text]).reduce((sum, piece) => sum + (piece ? count(piece) : 0), 0)

const loadDefault = async (): Promise<Tokenizer["count"]> => {
  const { countTokens } = await import("gpt-tokenizer/encoding/o200k_base")
  const asPlainText = { disallowedSpecial: new Set<string>() }
  return (text) => countTokens(text, asPlainText)
}

interface ConfigFile {
  readonly chat_template?: string | ReadonlyArray<{ readonly name: string; readonly template: string }>
}

const namedTokensOf = (config: object): Record<string, string> =>
  Object.fromEntries(
    Object.entries(config).flatMap(([name, token]: [string, unknown]) => {
      const text = Predicate.isObject(token) ? token.content : token
      return name.endsWith("_token") && Predicate.isString(text) ? [[name, text]] : []
    }),
  )

const loadHuggingFace = async (path: string): Promise<Omit<Tokenizer, "name">> => {
  const file = (await stat(path)).isDirectory() ? join(path, "tokenizer.json") : path
  const beside = (name: string): string => join(dirname(file), name)
  const readText = async (name: string): Promise<string> => new TextDecoder().decode(await readFile(name))
  const readIfThere = async (name: string) => (existsSync(beside(name)) ? readText(beside(name)) : undefined)
  const json = await readFile(file)
  const codec = await codecOf(json)
  const config = JSON.parse(await readText(beside("tokenizer_config.json"))) as ConfigFile
  const generation = JSON.parse((await readIfThere("generation_config.json")) ?? "{}") as { eos_token_id?: unknown }
  const { chat_template: given } = config
  const template =
    (await readIfThere("chat_template.jinja")) ??
    (Predicate.isString(given) ? given : given?.find(({ name }) => name === "default")?.template)
  const namedTokens = namedTokensOf(config)
  const eosIds = [codec.idOf(namedTokens.eos_token ?? ""), generation.eos_token_id].flat()
  return {
    count: inShortRuns((text) => codec.encode(text).length),
    pretrained: { file: json, codec, template, namedTokens, eosIds: eosIds.filter(Predicate.isNumber) },
  }
}

/** `name` is the default's name, or a Hugging Face model's folder or its tokenizer.json. */
export const loadTokenizer = (name: string): Effect.Effect<Tokenizer, InputError> =>
  Effect.tryPromise({
    try: async () => ({
      name,
      ...(name === defaultTokenizer ? { count: inShortRuns(await loadDefault()) } : await loadHuggingFace(name)),
    }),
    catch: (cause) =>
      new InputError({
        message: `Cannot load the tokenizer ${name}: ${messageOf(cause)}. Give ${defaultTokenizer}, or a folder with tokenizer.json and tokenizer_config.json.`,
      }),
  })
