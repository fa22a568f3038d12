/** Spreads episodes over worker processes, and keeps one episode's crash from ending the others. */
import { hash } from "node:crypto"
import { Effect, type Scope, Semaphore } from "effect"
import { EnvironmentError } from "../task.ts"
import { type Answer, type Request, Worker } from "./worker.ts"

export interface PoolOptions {
  /** Throws if the module has changed, since episodes would then run different code. */
  readonly command: () => ReadonlyArray<string>
  readonly size: number
  readonly limitMs: number
  readonly replayable: boolean
}

/** One episode's instance of the environment. */
export interface Instance {
  /** After one failure, every request fails. */
  readonly ask: (...request: Request) => Effect.Effect<unknown, EnvironmentError>
  /** An independent instance that has answered the same requests. */
  readonly fork: Effect.Effect<Instance, EnvironmentError, Scope.Scope> | undefined
}

/** A request, and a digest of the value that it gave. */
type Exchange = readonly [Request, string]

/** A short value is its own digest. */
const digestOf = (value: unknown): string => {
  const text = JSON.stringify(value ?? null)
  return text.length <= 64 ? text : hash("sha1", text, "base64")
}

let lastEpisode = 0

/** `first` is a worker that has been started already. Others start as episodes need them. */
export const makePool = (
  { command, size, limitMs, replayable }: PoolOptions,
  first: Worker,
): Effect.Effect<Instance, never, Scope.Scope> => {
  let workers = [first]
  const isOpen = (worker: Worker | undefined): worker is Worker =>
    worker !== undefined && worker.ended === undefined && !worker.isRetired

  const leastBusy = (): Worker => {
    workers = workers.filter(isOpen).toSorted((a, b) => a.episodes.size - b.episodes.size)
    if (workers.length < size && workers[0]?.episodes.size !== 0) workers.unshift(new Worker(command()))
    return workers[0]!
  }

  // The episodes that were at work when a process ended go on here, one request at a time, so the next end has one cause.
  let quarantine: Worker | undefined
  const alone = Semaphore.makeUnsafe(1).withPermits(1)
  const quarantined = (): Worker => (isOpen(quarantine) ? quarantine : (quarantine = new Worker(command())))

  const open = (
    history: Array<Exchange>,
  ): Effect.Effect<Instance & { readonly place: Effect.Effect<Answer> }, never, Scope.Scope> => {
    const episode = ++lastEpisode
    let worker: Worker | undefined
    let isSuspect = false
    let broken: EnvironmentError | undefined

    const send = (request: Request): Effect.Effect<Answer> =>
      Effect.callback((resume) => worker!.ask(episode, request, limitMs, (answer) => resume(Effect.succeed(answer))))

    /** Gives the instance a worker, and repeats its history there. */
    const place = Effect.gen(function* (): Effect.fn.Return<Answer> {
      const why = worker?.ended ?? "It was forked."
      const refuse = (more: string): Answer => ({ failure: `The episode could not be rebuilt, since ${more}. ${why}` })
      if (history.length > 0 && !replayable) return refuse("the environment is not replayable")
      try {
        worker = isSuspect ? quarantined() : leastBusy()
      } catch (error) {
        return { failure: (error as Error).message }
      }
      worker.episodes.add(episode)
      for (const [request, digest] of history) {
        const answer = yield* send(request)
        if (!("value" in answer)) return answer
        if (digestOf(answer.value) !== digest) return refuse(`${nameOf(request)} gave another result the second time`)
      }
      return { value: null }
    })

    const attempt = (request: Request): Effect.Effect<Answer> =>
      worker && worker.ended === undefined
        ? send(request)
        : Effect.flatMap(place, (placed) => ("value" in placed ? send(request) : Effect.succeed(placed)))

    const settle = (request: Request, answer: Answer): Effect.Effect<unknown, EnvironmentError> => {
      if ("value" in answer) {
        history.push([request, digestOf(answer.value)])
        return Effect.succeed(answer.value)
      }
      if ("lost" in answer && !isSuspect && replayable) {
        isSuspect = true
        return ask(...request)
      }
      const why = "lost" in answer ? answer.lost : answer.failure
      broken = new EnvironmentError({ message: `The environment's ${nameOf(request)} failed. ${why}`.trim() })
      return broken
    }

    const inTurn = <A>(work: () => Effect.Effect<A>): Effect.Effect<A> =>
      Effect.suspend(() => (isSuspect ? alone(Effect.suspend(work)) : work()))

    const ask: Instance["ask"] = (...request) =>
      broken ??
      Effect.flatMap(
        inTurn(() => attempt(request)),
        (answer) => settle(request, answer),
      )

    // The reward is known by now, so nothing waits for the user's `close`.
    const close = Effect.sync(() => {
      const held = worker
      // A call that still hangs would hold `close` up.
      if (broken) held?.release(episode)
      held?.ask(episode, ["close"], limitMs, (answer) => {
        if ("failure" in answer) process.stderr.write(`The environment's close failed. ${answer.failure}\n`)
        held.release(episode)
      })
    })

    const fork = Effect.gen(function* () {
      const copy = yield* open([...history])
      const placed = yield* copy.place
      if ("failure" in placed) return yield* new EnvironmentError({ message: placed.failure })
      return copy
    })
    return Effect.as(
      Effect.addFinalizer(() => close),
      { ask, fork: replayable ? fork : undefined, place },
    )
  }
  return Effect.suspend(() => open([]))
}

const nameOf = ([name, tool]: Request): string => (name === "call" ? `tool ${String(tool)}` : name)
