/** What is stored of a live episode, so that a restarted server can play it again up to where it stood. */
import { hash } from "node:crypto"
import type { Effect } from "effect"
import type { EpisodeRecord, ResetOptions, Transcript } from "#protocol"
import type { Answer, CallLog } from "./call-log.ts"
import type { EpisodeSpec } from "./record.ts"

export interface LiveCall {
  readonly episode: string
  readonly call: number
  readonly digest: string
  /** To the call before. The first call has the reset instead. */
  readonly answer?: Answer | undefined
  readonly reset?: Pick<EpisodeSpec, "options" | "attempt" | "startedAt"> & { readonly seed: ResetOptions["seed"] }
}

/** What earlier servers left in the run folder. */
export interface Past {
  /** The calls of each episode that was live, by number. One that could not be stored leaves a gap. */
  readonly live: ReadonlyMap<string, ReadonlyArray<LiveCall | undefined>>
  /** The latest episodes that had ended, but for those that were given up. */
  readonly ended: ReadonlyMap<
    string,
    { readonly record: EpisodeRecord; readonly transcript: Effect.Effect<Transcript> }
  >
  /** Of the members of a group's attempt that had ended. */
  readonly rewards: (attempt: string) => ReadonlyArray<number | null>
}

export const noPast: Past = { live: new Map(), ended: new Map(), rewards: () => [] }

export interface LiveLog {
  /** It is stored in this turn of the event loop. If it cannot be, the episode goes on, and cannot be brought back. */
  readonly add: (call: LiveCall) => void
  /** Says that the episode has ended. */
  readonly drop: (episode: string) => void
  /** Read when it is first needed. It is empty from one lease after the server's start, and once it has stopped. */
  readonly past: Effect.Effect<Past>
}

/** Of all that the policy is shown anew at this call. */
export const digestOf = (log: CallLog, call: number): string => {
  const { delta, prompt } = log.at(call)!
  const text = JSON.stringify(delta)
  const ids = prompt && new Uint8Array(new Uint32Array(prompt.prompt_ids).buffer)
  return hash("sha1", ids ? Buffer.concat([Buffer.from(text), ids]) : text, "base64")
}

/** Undefined for a fork, which has no past of its own, and for routing, which would be stored whole at each call. */
export const latestCallOf = (spec: EpisodeSpec): LiveCall | undefined => {
  const { id: episode, log, options, attempt, startedAt } = spec
  const call = log.length - 1
  const answer = call > 0 ? log.at(call - 1)!.answer : undefined
  if (spec.origin || answer?.tokens?.routed_experts) return undefined
  const digest = digestOf(log, call)
  return call > 0
    ? { episode, call, digest, answer }
    : { episode, call, digest, reset: { options, attempt, startedAt, seed: spec.config.assignment.seed } }
}
