import { Effect } from "effect"
import { isDeepStrictEqual } from "node:util"
import type { Conversation, ModelRequest } from "#harness"
import {
  type CallRecord,
  type Delta,
  type HarnessEvent,
  type Message,
  type SamplingSettings,
  type StoredTokens,
  textsOf,
  type Usage,
} from "#protocol"
import { type PooledChat, promptLength, totalLength, wholeIds } from "#models"

export type Answer = Pick<CallRecord, "finish_reason" | "tokens" | "usage" | "policy_version" | "sampling"> & {
  readonly reply: NonNullable<CallRecord["reply"]>
}

export type Prompt = Pick<StoredTokens, "base" | "keep" | "prompt_ids">

interface Entry {
  readonly request: ModelRequest & { readonly sampling?: SamplingSettings | undefined }
  /** The request's messages may have grown since. */
  readonly length: number
  readonly delta: Delta
  /** Where the server makes the ids. */
  prompt?: Prompt | undefined
  answer?: Answer | undefined
  events?: Array<HarnessEvent> | undefined
}

const sharedLength = (base: Entry, messages: ReadonlyArray<Message>): number => {
  if (base.request.messages === messages) return base.length
  let shared = 0
  while (shared < base.length && isDeepStrictEqual(base.request.messages[shared], messages[shared])) shared++
  return shared
}

const noUsage: Usage = { prompt_tokens: 0, completion_tokens: 0 }

const sizeOf = (message: Message): number => textsOf(message).reduce((sum, text) => sum + text.length, 64)

const sizeOfTokens = ({ prompt_ids, completion_ids }: StoredTokens): number =>
  8 * (prompt_ids.length + 2 * completion_ids.length)

/** The earlier ids and the new turn, where the request only adds to a sampled reply. Otherwise all is rendered. */
const promptFor = (chat: PooledChat, { request, delta }: Entry, base?: Entry): Effect.Effect<Prompt, string> => {
  const whole = Effect.map(chat.prompt(request.messages, request.tools), (prompt_ids) => ({ prompt_ids }))
  const { reply, tokens } = base?.answer ?? {}
  const goesOn = base?.request.chain === request.chain && delta.keep === base.length && !delta.tools
  if (!goesOn || !tokens || !isDeepStrictEqual(delta.messages[0], reply)) return whole
  return Effect.flatMap(chat.after(request, base.length, tokens.completion_ids), (added) =>
    added ? Effect.succeed({ base: base.delta.call, keep: totalLength(tokens), prompt_ids: added }) : whole,
  )
}

/** An episode's model calls. Each is kept as what it adds to an earlier one, so the size is linear in the turns. */
export class CallLog {
  private readonly entries: Array<Entry> = []
  private readonly latestByChain = new Map<number, Entry>()
  /** Given where observations carry ids. */
  readonly chat: PooledChat | undefined
  /** Kept only where a grader or a judge reads it. */
  conversation: Conversation | undefined
  /** Roughly what it takes in memory. */
  bytes = 0
  /** Routing and sampling masks, beside `bytes`. The engine's settings size them, so no graded limit counts them. */
  replayBytes = 0
  answered = 0

  constructor(chat?: PooledChat) {
    this.chat = chat
  }

  get length(): number {
    return this.entries.length
  }

  /** Adds the call, or says why the chat template cannot render it. */
  open(request: ModelRequest): Effect.Effect<string | undefined> {
    const { chain, purpose, messages, tools } = request
    const call = this.entries.length
    const base = this.latestByChain.get(chain) ?? this.entries.at(-1)
    const keep = base ? sharedLength(base, messages) : 0
    const added = messages.slice(keep)
    const delta: Delta = !base
      ? { call, chain, purpose, messages: added, tools }
      : isDeepStrictEqual(base.request.tools, tools)
        ? { call, chain, purpose, base: base.delta.call, keep, messages: added }
        : { call, chain, purpose, base: base.delta.call, keep, messages: added, tools }
    const entry: Entry = { request, length: messages.length, delta }
    const add = (prompt?: Prompt): undefined => {
      entry.prompt = prompt
      this.entries.push(entry)
      this.latestByChain.set(chain, entry)
      for (const message of added) this.bytes += sizeOf(message)
    }
    if (!this.chat) return Effect.sync(add)
    return Effect.match(promptFor(this.chat, entry, base), {
      onSuccess: add,
      onFailure: (flaw) => `the chat template cannot render call ${call}: ${flaw}`,
    })
  }

  /** A copy for a fork. Its past is there to be read, and carries nothing to train on or to count. */
  fork(): CallLog {
    const copy = new CallLog(this.chat)
    for (const { request, length, delta, answer, prompt } of this.entries) {
      const inherited: Entry = answer
        ? {
            request,
            length,
            delta,
            answer: { reply: answer.reply, finish_reason: answer.finish_reason, usage: noUsage },
          }
        : { request, length, delta, prompt: prompt && { prompt_ids: this.idsOf({ ...prompt, completion_ids: [] }) } }
      copy.entries.push(inherited)
      copy.latestByChain.set(request.chain, inherited)
    }
    copy.conversation = this.conversation?.fork()
    copy.bytes = this.bytes
    copy.answered = this.answered
    return copy
  }

  /** Answers the latest call. */
  answer(answer: Answer): void {
    this.entries.at(-1)!.answer = answer
    this.answered++
    this.bytes += sizeOf(answer.reply) + (answer.tokens ? sizeOfTokens(answer.tokens) : 0)
    for (const support of answer.tokens?.sampling_mask ?? []) this.replayBytes += 8 * support.length
    if (answer.tokens?.routed_experts === undefined) return
    this.replayBytes += answer.tokens.routed_experts.length
    this.dropCoveredRouting(answer.tokens.base)
  }

  /** Notes an event on the latest call. */
  report(event: HarnessEvent): void {
    const entry = this.entries.at(-1)
    if (entry) (entry.events ??= []).push(event)
  }

  at(call: number): Readonly<Entry> | undefined {
    return this.entries[call]
  }

  /** The call before this one in its chain. */
  before(call: number): Readonly<Entry> | undefined {
    const { delta } = this.entries[call]!
    const base = this.entries[delta.base ?? -1]
    return base?.delta.chain === delta.chain ? base : undefined
  }

  idsOf(tokens: StoredTokens, from?: number): Array<number> {
    return wholeIds(tokens, (call) => this.entries[call]!.answer!.tokens, from)
  }

  observation(call: number, asDelta: boolean): Delta {
    const { request, length, delta, prompt } = this.entries[call]!
    const { chain, purpose, messages, tools } = request
    const seen = asDelta ? delta : { call, chain, purpose, messages: messages.slice(0, length), tools }
    if (!prompt) return seen
    const keep_ids = asDelta && prompt.base !== undefined ? promptLength(this.entries[prompt.base]!.prompt!) : 0
    const ids = { prompt_ids: this.idsOf({ ...prompt, completion_ids: [] }, keep_ids), stop_ids: this.chat!.stops }
    return keep_ids > 0 ? { ...seen, keep_ids, ...ids } : { ...seen, ...ids }
  }

  records(): Array<CallRecord> {
    return this.entries.map(({ request, delta, answer, events }) => ({
      ...delta,
      ...answer,
      harness_sampling: request.sampling,
      events,
    }))
  }

  eventCounts(): Record<string, number> {
    const counts: Record<string, number> = {}
    for (const { kind } of this.entries.flatMap((entry) => entry.events ?? [])) counts[kind] = (counts[kind] ?? 0) + 1
    return counts
  }

  policyVersion(): Answer["policy_version"] {
    return this.entries.findLast(({ answer }) => answer?.policy_version !== undefined)?.answer?.policy_version
  }

  /** Undefined unless every reply came with its usage. */
  usage(): Usage | undefined {
    const total = { prompt_tokens: 0, completion_tokens: 0 }
    for (const { answer } of this.entries) {
      if (answer && !answer.usage) return undefined
      total.prompt_tokens += answer?.usage?.prompt_tokens ?? 0
      total.completion_tokens += answer?.usage?.completion_tokens ?? 0
    }
    return total
  }

  /** Routing covers a call's whole prompt, so a row needs only its last call's. `call` is past being discarded. */
  private dropCoveredRouting(call = -1): void {
    const { answer, events, delta } = this.entries[call] ?? {}
    const covered = this.entries[answer?.tokens?.base ?? -1]
    const tokens = covered?.answer?.tokens
    if (!tokens || answer!.tokens!.keep !== totalLength(tokens) || answer!.tokens!.completion_ids.length === 0) return
    if (delta!.purpose === "side" || events?.some(({ kind }) => kind === "discarded")) return
    this.replayBytes -= tokens.routed_experts?.length ?? 0
    covered.answer = { ...covered.answer!, tokens: { ...tokens, routed_experts: undefined } }
  }
}
