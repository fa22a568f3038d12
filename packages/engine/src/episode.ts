/** One episode, as its callers meet it: every request is safe to repeat, and it ends exactly once. */
import { Cause, Deferred, Effect, Exit, Option, Result, type Scope } from "effect"
import {
  type End,
  type EpisodeRecord,
  isGraded,
  limits,
  messageOf,
  RequestError,
  type ResetAnswer,
  type StepAnswer,
  type StepOptions,
} from "#protocol"
import { abortOf, isCutOff, isSameAnswer, readAnswer } from "./answer.ts"
import type { Answer } from "./call-log.ts"
import { type Ending, type Failure, failureOf, ungradedBy } from "./fault.ts"
import { type EpisodeSpec, infoOf, lastAnswerOf, notStarted, recordOf } from "./record.ts"
import { conflictAt, refuse } from "./refusals.ts"
import type { Progress, Runner } from "./runner.ts"
import { traced } from "./tracing.ts"

export type Answering<A> = Effect.Effect<A, RequestError>

/** Undefined leaves the episode at the same call. */
type Work = Effect.Effect<Progress | undefined>

type State =
  | { readonly _tag: "Starting" }
  | {
      readonly _tag: "Waiting"
      readonly runner: Runner
      readonly work: Deferred.Deferred<Progress | undefined>
      aborts: number
    }
  | { readonly _tag: "Working"; readonly answer: Deferred.Deferred<StepAnswer, RequestError> }
  | { readonly _tag: "Ending"; readonly ending: Ending }
  | { readonly _tag: "Ended"; readonly record: EpisodeRecord }

export interface Dependencies {
  /** Waits for a place and opens the first call. A `RequestError` means that there was no episode to record. */
  readonly open: Effect.Effect<Runner, Failure | RequestError, Scope.Scope>
  /** Interrupts the fiber that runs `run`. */
  readonly interrupt: () => void
  /** Makes the reward of the grade. */
  readonly reward: (ending: Ending) => Effect.Effect<Ending>
  /** Called before a call is given out. */
  readonly onCall: () => void
  /** Called as soon as the end is decided. */
  readonly onEnding: (ending: Ending) => void
  /** The caller is told of the end only after this. `record` is undefined for a refused reset. */
  readonly store: (record: EpisodeRecord | undefined, ending: Ending) => Effect.Effect<void>
}

export interface Episode extends EpisodeSpec {
  readonly state: () => State
  /** The episode's whole life, for a fiber that belongs to no socket. It ends when the sandbox is gone. */
  readonly run: Effect.Effect<void>
  readonly firstAnswer: Answering<ResetAnswer>
  readonly lastAnswer: Answering<StepAnswer>
  readonly step: (options: StepOptions) => Answering<StepAnswer>
  /** Answers the latest call as a step once did. */
  readonly replay: (answer: Answer) => Answering<StepAnswer>
  /** Gives the last answer. An episode that has ended keeps the end that it had. */
  readonly close: (end: End, detail?: string) => Answering<StepAnswer>
  /** Runs when no step is under way, and holds further steps back until it is done. */
  readonly betweenSteps: <A>(use: (runner: Runner) => Answering<A>) => Answering<A>
}

const endingOf = (exit: Exit.Exit<Ending, Failure | RequestError>): Ending => {
  if (Exit.isSuccess(exit)) return exit.value
  if (Cause.hasInterrupts(exit.cause)) return { end: "cancelled", reward: null, detail: "The server stopped." }
  const error = Option.getOrUndefined(Cause.findErrorOption(exit.cause)) ?? failureOf("step", exit.cause)
  return error instanceof RequestError ? { end: "cancelled", reward: null, detail: error.message } : ungradedBy(error)
}

export const hasEnded = ({ state }: Episode): boolean => state()._tag === "Ending" || state()._tag === "Ended"

export const makeEpisode = (spec: EpisodeSpec, dependencies: Dependencies): Episode => {
  const { open, reward, interrupt, onCall, onEnding, store } = dependencies
  const { id, log, options } = spec
  const started = Deferred.makeUnsafe<void, RequestError>()
  const last = Deferred.makeUnsafe<StepAnswer, RequestError>()
  const lastAnswer = Deferred.await(last)
  let state: State = { _tag: "Starting" }
  let activeMs = (): number => 0

  const answerWith = (call: number): Answering<StepAnswer> => {
    const observation = log.observation(call, options.delta === true)
    return Effect.succeed({ observation, reward: 0, terminated: false, truncated: false, info: {} })
  }

  /** The episode's loop: it gives out the latest call, and runs the work that a request then submits. */
  const play = (runner: Runner): Effect.Effect<Ending> => {
    const before = state
    const work = Deferred.makeUnsafe<Progress | undefined>()
    state = { _tag: "Waiting", runner, work, aborts: 0 }
    activeMs = runner.activeMs
    onCall()
    if (before._tag === "Working") Deferred.doneUnsafe(before.answer, answerWith(log.length - 1))
    else Deferred.doneUnsafe(started, Effect.void)

    return Effect.flatMap(Deferred.await(work), (next) => {
      if (!next) return play(runner)
      if ("end" in next) return Effect.succeed(next)
      // The first call was rendered, so what the template refuses now came of the policy's replies.
      return Effect.flatMap(log.open(next), (flaw) =>
        flaw === undefined ? play(runner) : runner.grade("unparsed_reply", flaw),
      )
    })
  }

  /** Has the fiber of `play` run the work, and gives the answer that it leads to. */
  const submit = (waiting: Extract<State, { _tag: "Waiting" }>, work: Work): Answering<StepAnswer> => {
    const answer = Deferred.makeUnsafe<StepAnswer, RequestError>()
    state = { _tag: "Working", answer }
    Deferred.doneUnsafe(waiting.work, work)
    return Deferred.await(answer)
  }

  const take = (waiting: Extract<State, { _tag: "Waiting" }>, answer: Answer): Answering<StepAnswer> => {
    log.answer(answer)
    const stepping = waiting.runner.step(answer.reply, isCutOff(answer), answer.usage?.prompt_tokens)
    return submit(waiting, traced("step", stepping, { call: log.length - 1 }))
  }

  /** Tries a request again after the start or the work that is under way. */
  const afterWork = <A>(request: () => Answering<A>): Answering<A> =>
    Effect.andThen(
      Effect.ignore(state._tag === "Working" ? Deferred.await(state.answer) : Deferred.await(started)),
      request,
    )

  /** The first end that is decided stands. */
  const decide = (ending: Ending): Ending => {
    const before = state
    if (before._tag === "Ending") return before.ending
    state = { _tag: "Ending", ending }
    onEnding(ending)
    if (before._tag === "Working") Deferred.doneUnsafe(before.answer, lastAnswer)
    return ending
  }

  const finish = (exit: Exit.Exit<Ending, Failure | RequestError>): Effect.Effect<void> => {
    const error = Option.getOrUndefined(Exit.findErrorOption(exit))
    const refusal = error instanceof RequestError ? error : undefined
    const ending = decide(endingOf(exit))
    const record = recordOf(spec, ending, activeMs())
    return Effect.map(Effect.exit(store(refusal ? undefined : record, ending)), (stored) => {
      state = { _tag: "Ended", record }
      Deferred.doneUnsafe(
        last,
        Exit.isSuccess(stored)
          ? Effect.succeed(lastAnswerOf(record))
          : refuse("internal", `The episode could not be recorded: ${messageOf(Cause.squash(stored.cause))}`),
      )
      if (!Deferred.isDoneUnsafe(started)) Deferred.doneUnsafe(started, refusal ?? notStarted(record))
    })
  }

  const close: Episode["close"] = (end, detail) =>
    Effect.suspend(() => {
      if (state._tag === "Ending" || state._tag === "Ended") return lastAnswer
      if (!isGraded(end)) {
        decide({ end, reward: null, detail })
        interrupt()
        return lastAnswer
      }
      return state._tag === "Waiting"
        ? submit(state, state.runner.grade(end, detail))
        : afterWork(() => close(end, detail))
    })

  const step: Episode["step"] = (asked) => {
    const { call } = asked
    const ended = state._tag === "Ending" || state._tag === "Ended"
    const entry = log.at(call)
    if (!entry) {
      return ended
        ? refuse("episode_ended", `There is no call ${call}. The episode has ended.`)
        : refuse("bad_request", `There is no call ${call}. The call to answer is ${log.length - 1}.`)
    }
    const abort = abortOf(asked)
    if (abort !== undefined) {
      if (entry.answer) return conflictAt(call)
      if (state._tag !== "Waiting") return ended ? lastAnswer : afterWork(() => step(asked))
      return ++state.aborts > limits.abortsPerCall
        ? close(
            "policy_unreachable",
            `${state.aborts} replies to call ${call} ended with the finish_reason "${abort}".`,
          )
        : refuse("reply_aborted", `A reply that ended with "${abort}" is not taken. Sample call ${call} again.`)
    }
    const read = readAnswer(log, asked, options.rows === true)
    if (Result.isFailure(read)) return refuse("bad_request", read.failure)
    const answer = read.success
    if (entry.answer) {
      if (!isSameAnswer(entry.answer, answer)) return conflictAt(call)
      if (call + 1 < log.length) return answerWith(call + 1)
      return state._tag === "Working" ? Deferred.await(state.answer) : lastAnswer
    }
    if (state._tag !== "Waiting") return ended ? lastAnswer : afterWork(() => step(asked))
    return take(state, answer)
  }

  const betweenSteps = <A>(use: (runner: Runner) => Answering<A>): Answering<A> =>
    Effect.suspend(() => {
      let result: Answering<A> = refuse("episode_ended", "The episode has ended. Only a live one can be forked.")
      if (state._tag === "Ending" || state._tag === "Ended") return result
      if (state._tag !== "Waiting") return afterWork(() => betweenSteps(use))
      const work = Effect.map(Effect.exit(use(state.runner)), (exit) => void (result = exit))
      return Effect.andThen(Effect.ignore(submit(state, work)), () => result)
    })

  const life = traced("reset", open).pipe(Effect.flatMap(play), Effect.flatMap(reward))
  return {
    ...spec,
    state: () => state,
    run: Effect.uninterruptibleMask((restore) => Effect.scoped(Effect.flatMap(Effect.exit(restore(life)), finish))),
    firstAnswer: Effect.map(Deferred.await(started), () => ({
      episode: id,
      observation: log.observation(spec.origin?.call ?? 0, false),
      info: infoOf(spec),
    })),
    lastAnswer,
    step,
    replay: (answer) => Effect.suspend(() => (state._tag === "Waiting" ? take(state, answer) : lastAnswer)),
    close,
    betweenSteps,
  }
}
