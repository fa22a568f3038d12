/**
 * Brings back an episode that was live when the last server stopped, by playing its steps again in a new sandbox. That
 * happens only when its client sends a step, so an episode that nobody comes back for costs nothing.
 */
import { Deferred, Effect } from "effect"
import type { RequestError, StepOptions } from "#protocol"
import type { Resumed } from "./attempts.ts"
import type { Answering, Episode } from "./episode.ts"
import type { Ending } from "./fault.ts"
import { digestOf, type LiveCall, type LiveLog, type Past } from "./live-log.ts"
import { refuse } from "./refusals.ts"

interface Dependencies {
  readonly past: LiveLog["past"]
  /** Starts an episode under its old id. */
  readonly restart: (
    id: string,
    reset: NonNullable<LiveCall["reset"]>,
    attempt: Resumed | undefined,
  ) => Answering<Episode>
  readonly forget: (episode: Episode) => void
}

export interface Survivors {
  /** Done when the step's episode is back at its call, or if it is no survivor. Fails if it cannot be brought back. */
  readonly restore: (step: StepOptions) => Effect.Effect<void, RequestError>
  /** Until then, no other request may act on it. */
  readonly restoring: (id: string) => Effect.Effect<void, RequestError> | undefined
}

const lost = (why: string): RequestError =>
  refuse(
    "unknown_episode",
    `The server was restarted, and the episode could not be brought back: ${why}. Reset a new one.`,
  )

/** The policy went on from there, so a grade of that end would not be its own. */
export const endedInReplay = ({ end }: Ending): Ending => ({
  end: "cancelled",
  reward: null,
  detail: `It could not be brought back after a restart: played again, it ended early with ${end}.`,
})

/** Fails with the reason unless the policy would have been shown the very same at each call. */
const playAgain = Effect.fnUntraced(function* (episode: Episode, calls: ReadonlyArray<LiveCall>) {
  for (const { call, answer, digest } of calls) {
    yield* Effect.mapError(
      answer ? episode.replay(answer) : Effect.asVoid(episode.firstAnswer),
      ({ message }) => message,
    )
    if (call >= episode.log.length) return yield* Effect.fail(`it ended before call ${call}`)
    if (digestOf(episode.log, call) !== digest) return yield* Effect.fail(`call ${call} was not the same`)
  }
})

export const makeSurvivors = ({ past, restart, forget }: Dependencies): Survivors => {
  const tried = new Set<string>()
  const underWay = new Map<string, Effect.Effect<void, RequestError>>()

  const bringBack = Effect.fnUntraced(function* (id: string, calls: ReadonlyArray<LiveCall>, { rewards }: Past) {
    const reset = calls[0]!.reset!
    const attempt = reset.attempt === undefined ? undefined : { id: reset.attempt, rewards: rewards(reset.attempt) }
    const episode = yield* Effect.mapError(restart(id, reset, attempt), (refusal) => {
      if (refusal.retry_after === undefined) return lost(refusal.message)
      tried.delete(id)
      return refusal
    })
    yield* Effect.catch(playAgain(episode, calls), (why) =>
      episode
        .close("cancelled", `It could not be brought back after a restart: ${why}.`)
        .pipe(Effect.ignore, Effect.andThen(Effect.sync(() => forget(episode))), Effect.andThen(lost(why))),
    )
  })

  const tryToRestore: Survivors["restore"] = Effect.fnUntraced(function* ({ episode: id, call }) {
    const found = yield* past
    const stored = found.live.get(id)
    if (!stored || tried.has(id)) return yield* underWay.get(id) ?? Effect.void
    const calls = Array.from(stored).filter((one) => one !== undefined)
    if (calls.length < stored.length || call >= calls.length) return yield* lost("not all of its steps were stored")
    tried.add(id)
    const done = Deferred.makeUnsafe<void, RequestError>()
    underWay.set(id, Deferred.await(done))
    const work = Effect.ensuring(
      bringBack(id, calls, found),
      Effect.sync(() => underWay.delete(id)),
    )
    // It belongs to no socket, so that a link that breaks meanwhile loses nothing.
    yield* Effect.forkDetach(Deferred.into(work, done))
    yield* Deferred.await(done)
  })

  // Clients do not send a step again after `retry_after`, so the step waits here for room, as long as the past is kept.
  const restore: Survivors["restore"] = (step) =>
    Effect.catch(tryToRestore(step), (error) =>
      error.retry_after === undefined ? error : Effect.delay(restore(step), 1000 * error.retry_after),
    )

  return { restore, restoring: (id) => underWay.get(id) }
}
