/** Text to ids and back, as Hugging Face's Rust library does it. Most words repeat, so their ids are cached. */
import type { Ids } from "../token-delta.ts"
import { bpeOf } from "./bpe.ts"
import { bytesOf, spellBytes } from "./bytes.ts"
import type { AddedToken, BpeModel, Library, TokenizerFile } from "./file.ts"
import { cached } from "./word-cache.ts"
import { splitterOf, stepsOf } from "./words.ts"

export interface Codec {
  readonly added: ReadonlyArray<AddedToken>
  readonly idOf: (token: string) => number | undefined
  /** `reveal` rewrites the text between special tokens. What it spells out stays ordinary text. */
  readonly encode: (text: string, reveal?: (text: string) => string) => Array<number>
  /** Ids outside the vocabulary are left out, since a model's output layer may be wider than that. */
  readonly decode: (ids: Ids) => string
}

/** Matches the longest of them first. */
export const anyOf = (texts: Iterable<string>): RegExp =>
  new RegExp(
    [...texts]
      .toSorted((one, other) => other.length - one.length)
      .map((text) => text.replaceAll(/[$()*+.?[\\\]^{|}]/g, String.raw`\$&`))
      .join("|") || "(?!)",
    "g",
  )

/** Not `trim`, whose spaces are not Unicode's. */
const [leadingSpace, trailingSpace] = [/^\p{White_Space}+/u, /(?<!\p{White_Space})\p{White_Space}+$/u]

type Append = (text: string, isFirst: boolean, ids: Array<number>) => void

/** Appends the ids of these tokens, and hands on the text between them. */
const around = (tokens: ReadonlyArray<AddedToken>) => {
  const byContent = new Map(tokens.map((token) => [token.content, token]))
  const pattern = new RegExp(`(${anyOf(byContent.keys()).source})`)
  return (between: Append): Append =>
    (text, isFirst, ids) => {
      const parts = tokens.length > 0 ? text.split(pattern) : [text]
      for (let at = 0; at < parts.length; at += 2) {
        const next = byContent.get(parts[at + 1] ?? "")
        let part = parts[at]!
        if (at > 0 && byContent.get(parts[at - 1]!)!.rstrip) part = part.replace(leadingSpace, "")
        if (next?.lstrip) part = part.replace(trailingSpace, "")
        if (part !== "") between(part, isFirst && at === 0, ids)
        if (next) ids.push(next.id)
      }
    }
}

const isPlainBpe = (model: TokenizerFile["model"]): model is BpeModel =>
  "merges" in model && !model.continuing_subword_prefix && !model.end_of_word_suffix

/** Of the bytes of a tokenizer.json. */
export const codecOf = async (json: Uint8Array): Promise<Codec> => {
  const file = JSON.parse(new TextDecoder().decode(json)) as TokenizerFile
  const { model, added_tokens: added } = file
  const odd = added.find(({ single_word }) => single_word)
  if (odd) throw new Error(`its token ${odd.content} is marked single_word, which Tackroom does not read`)
  const library = (await import("@huggingface/tokenizers")) as unknown as Library
  const base = new library.Tokenizer(
    { ...file, model: isPlainBpe(model) ? { ...model, merges: [] } : model },
    { unk_token: model.unk_token },
  )
  const idOf: Codec["idOf"] = (token) => base.token_to_id(token)
  const normalize = base.normalizer ?? ((text: string) => text)
  const split = splitterOf(library, file.pre_tokenizer)
  const spell = stepsOf(file.pre_tokenizer).some(({ type }) => type === "ByteLevel") ? spellBytes : String
  const encodeWord = isPlainBpe(model)
    ? bpeOf(model, idOf)
    : (word: string) => base.model([word]).flatMap((token) => idOf(token) ?? base.model.unk_token_id ?? [])

  const specials = new Set(added.flatMap(({ id, special }) => (special && id !== base.model.unk_token_id ? id : [])))
  const appendWord = cached((word) => {
    const ids = encodeWord(spell(word))
    // A model of whole words has the special tokens among its words too.
    return ids.some((id) => specials.has(id)) ? Array.from(word).flatMap((one) => encodeWord(spell(one))) : ids
  })

  const isRaw = ({ special, normalized }: AddedToken): boolean => special === true || !normalized
  const aroundRaw = around(added.filter(isRaw))
  const normalized = added.flatMap((token) => (isRaw(token) ? [] : { ...token, content: normalize(token.content) }))
  const appendNormalized = around(normalized)((text, isFirst, ids) => {
    for (const word of split(text, isFirst)) appendWord(word, ids)
  })

  const bytes = new Map(added.map(({ id, content }) => [id, Buffer.from(content).toString("latin1")]))
  const bytesOfId = (id: number): string => bytes.get(id) ?? bytes.set(id, bytesOf(base.id_to_token(id)!)).get(id)!

  return {
    added,
    idOf,
    encode: (text, reveal = String) => {
      const ids: Array<number> = []
      aroundRaw((part, isFirst) => appendNormalized(normalize(reveal(part)), isFirst, ids))(text, true, ids)
      return ids
    },
    decode: (ids) => {
      const known = ids.filter((id) => base.id_to_token(id) !== undefined)
      if (file.decoder?.type === "ByteLevel") return Buffer.from(known.map(bytesOfId).join(""), "latin1").toString()
      return known.length === 0 ? "" : base.decode(known, { clean_up_tokenization_spaces: false })
    },
  }
}
