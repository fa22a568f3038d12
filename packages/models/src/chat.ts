/** Messages to ids, and sampled ids to a reply, by the policy's own chat template. */
import { Predicate, Result } from "effect"
import type { Message, Observation, Reply, Tool } from "#protocol"
import { families } from "./families/index.ts"
import { templateOf, type Traits, type Variables } from "./template.ts"
import type { Ids } from "./token-delta.ts"
import type { Pretrained, Tokenizer } from "./tokenizer.ts"
import { turnOf, type Turns, withIds } from "./turns.ts"
import { type Vocabulary, vocabularyOf } from "./vocabulary.ts"

/** `prompt` and `after` throw where the template refuses the messages. */
export interface Chat {
  readonly prompt: (messages: ReadonlyArray<Message>, tools: ReadonlyArray<Tool>) => Ids
  /**
   * What follows the sampled reply that is message `at`, up to the next reply. It reads the head, the messages from
   * `at` on, and whether there are tools. Undefined where the prompt has to be rendered whole.
   */
  readonly after: (request: Pick<Observation, "messages" | "tools">, at: number, sampled: Ids) => Ids | undefined
  /** Only the end of `prompt` is read, to see whether it opened the reasoning. */
  readonly read: (sampled: Ids, tools: ReadonlyArray<Tool>, prompt: Ids) => Reply
  /** The ids that end a turn. */
  readonly stops: Ids
  readonly traits: Traits
}

const mapStrings = <A>(value: A, map: (text: string) => string): A => {
  if (typeof value === "string") return map(value) as A
  if (Array.isArray(value)) return value.map((item: unknown) => mapStrings(item, map)) as A
  if (!Predicate.isObject(value)) return value
  return Object.fromEntries(Object.entries(value).map(([key, field]) => [map(key), mapStrings(field, map)])) as A
}

/** What comes before the first reply. */
export const headOf = (messages: ReadonlyArray<Message>): ReadonlyArray<Message> =>
  messages.slice(
    0,
    messages.findIndex(({ role }) => role === "assistant"),
  )

/** More ids than a tag that opens reasoning can take. */
const longestTag = 32

const makeChat = (pretrained: Pretrained, vocabulary: Vocabulary, variables: Variables): Chat => {
  const { encode, decode } = vocabulary
  const { render, renderAfter, quote, read, stops, closer, ...traits } = templateOf(pretrained, vocabulary, variables)
  const { idOf } = families[traits.family]!
  const turnsOf = (messages: ReadonlyArray<Message>): Turns => mapStrings(messages.map(turnOf), quote)
  const textOf = (sampled: Ids): string => decode(stops.includes(sampled.at(-1)!) ? sampled.slice(0, -1) : sampled)

  // A group's members come together, and open with the same text.
  let latest: { text: string; ids: Ids } | undefined

  return {
    stops,
    traits,
    prompt: (messages, tools) => {
      if (tools.length > 0 && traits.toolless !== undefined) {
        throw new Error(`${traits.toolless}. Give another template, or a harness whose syntax is not native`)
      }
      const turns = turnsOf(messages)
      const text = render(idOf ? withIds(turns, idOf) : turns, mapStrings(tools, quote))
      if (latest?.text !== text) latest = { text, ids: encode(text) }
      return latest.ids
    },
    after: ({ messages, tools }, at, sampled) => {
      if (!traits.appends || messages[at + 1]?.role === "assistant") return undefined
      let turns = turnsOf(messages.slice(at))
      if (idOf) {
        const { calls } = read(textOf(sampled), [], "")
        const idFor = (index: number, name: string) => (calls[index]?.id ? quote(calls[index].id) : idOf(index, name))
        turns = withIds(turns, idFor)
      }
      const ids = encode(
        renderAfter(turnsOf(headOf(messages)), turns[0]!.tool_calls ?? [], turns.slice(1), tools.length > 0),
      )
      // Any stop token stands for the one that closes a turn, as Llama's <|eom_id|> does for <|eot_id|>.
      const isClosed = ids[0] === sampled.at(-1) || (ids[0] === closer && stops.includes(sampled.at(-1)!))
      return isClosed ? ids.slice(1) : ids
    },
    read: (sampled, tools, prompt) => {
      const { reasoning, content, calls } = read(textOf(sampled), tools, decode(prompt.slice(-longestTag)))
      // Empty arguments would pass for none, so a malformed call gets text that is not JSON.
      const tool_calls = calls.map(({ name, arguments: given, flaw }) => ({
        function: { name, arguments: flaw ?? given },
      }))
      return { ...(reasoning && { reasoning_content: reasoning }), content, ...(calls.length > 0 && { tool_calls }) }
    },
  }
}

const made = new WeakMap<Pretrained, { vocabulary: Vocabulary; chats: Map<string, Result.Result<Chat, string>> }>()
const mostChats = 64

/** Made on first use. The failure says what to fix. */
export const chatOf = (
  { name, pretrained }: Omit<Tokenizer, "count">,
  variables: Variables = {},
): Result.Result<Chat, string> => {
  if (!pretrained) return Result.fail("Ids need the policy's own tokenizer. Start the server with --tokenizer FOLDER.")
  if (!made.has(pretrained)) made.set(pretrained, { vocabulary: vocabularyOf(pretrained), chats: new Map() })
  const { vocabulary, chats } = made.get(pretrained)!
  const key = JSON.stringify(variables)
  const chat =
    chats.get(key) ??
    Result.try({
      try: () => makeChat(pretrained, vocabulary, variables),
      catch: (cause) => `The tokenizer ${name} cannot make prompts: ${(cause as Error).message}.`,
    })
  if (chats.size >= mostChats) chats.clear()
  chats.set(key, chat)
  return chat
}
