import { Cause, Clock, Effect, FiberMap, Iterable, Layer, Option, Result } from "effect"
import { randomUUID } from "node:crypto"
import { availableParallelism } from "node:os"
import { isDeepStrictEqual } from "node:util"
import { Gateway } from "#gateway"
import { Conversation } from "#harness"
import { uniformSampler } from "#harness-space"
import { type EpisodeRecord, isGraded, limits, type RequestError, type ResetOptions } from "#protocol"
import { openPromptPool } from "#models"
import { type Demand, makeAdmission } from "./admission.ts"
import { assigner, freshSeed } from "./assignment.ts"
import { makeAttempts, type Resumed } from "./attempts.ts"
import { CallLog } from "./call-log.ts"
import { type Caller, CurrentCaller } from "./caller.ts"
import { capacityOf, driverMemoryOf, resourcesOf } from "./capacity.ts"
import { makeCircuitBreaker, noCircuitBreaker } from "./circuit-breaker.ts"
import { Engine, type EngineOptions, type Requests } from "./engine-api.ts"
import { type Answering, type Episode, hasEnded, makeEpisode } from "./episode.ts"
import type { Ending } from "./fault.ts"
import { forker } from "./fork.ts"
import { makeHarnesses } from "./harnesses.ts"
import { heldEpisodes } from "./held.ts"
import { latestCallOf, noPast } from "./live-log.ts"
import { makePrefetch } from "./prefetch.ts"
import { transcriptOf } from "./record.ts"
import { asBadRequest, isDiskFull, postpone, refuse } from "./refusals.ts"
import { makeRegistry } from "./registry.ts"
import { rewarded, rubricOf } from "./reward.ts"
import { type EpisodeConfig, type Open, openRunner } from "./runner.ts"
import { makeScores, type Place } from "./scores.ts"
import { endedInReplay, makeSurvivors, type Survivors } from "./survivors.ts"
import { makeTickets, type Tickets } from "./tickets.ts"
import { repeatLastStep } from "./tombstone.ts"
import { traced, Tracing } from "./tracing.ts"

const resources = resourcesOf()

export const engineDefaults = {
  capacity: capacityOf(resources).episodes,
  driverMemoryMb: driverMemoryOf(resources),
  // A thread with a large vocabulary takes a few hundred MB.
  threads: Math.min(availableParallelism(), Math.ceil(resources.memory / 2 ** 32)),
  leaseSeconds: 1800,
  maxSteps: 200,
}

/** What an episode's end has led to. */
interface Tally {
  /** Why the circuit breaker tripped. */
  readonly tripped?: string | undefined
  readonly place?: Place | undefined
}

/** What an episode comes from, other than a reset: the one that it is a fork of, or itself under an earlier server. */
interface Source {
  readonly parent?: Episode
  readonly id?: string
  readonly startedAt?: number
  readonly attempt?: Resumed | undefined
}

const demandOf = ({ assignment: { harness, seed, task }, harness: { memoryMb = 0 } }: EpisodeConfig): Demand => ({
  identity: `${harness.id} ${seed} ${task.id}`,
  memoryMb,
})

const logEnd = ({ end, reward, detail }: EpisodeRecord): Effect.Effect<void> =>
  reward !== null || end === "cancelled"
    ? Effect.annotateLogs(Effect.logDebug("Ended"), { end, reward })
    : Effect.annotateLogs(Effect.logWarning("Ended with no reward"), { end, detail })

const makeEngine = Effect.fnUntraced(function* (options: EngineOptions) {
  const { world, recorder, onEnd, liveLog } = options
  const past = liveLog?.past ?? Effect.succeed(noPast)
  const { leaseSeconds = engineDefaults.leaseSeconds, capacity = engineDefaults.capacity } = options
  const clock = yield* Clock.Clock
  const harnesses = makeHarnesses(world, yield* Gateway)
  const assign = assigner(world, harnesses)
  const admission = makeAdmission(capacity, options.driverMemoryMb ?? engineDefaults.driverMemoryMb, options.queue)
  const joinAttempt = makeAttempts()
  const trainTasks = new Set(world.suite.train)
  const tasks = [...new Set([...trainTasks, ...world.suite.test])]
  const breaker = options.circuitBreaker === false ? noCircuitBreaker : makeCircuitBreaker(clock, tasks.length)
  const chatOf = yield* openPromptPool(options.threads ?? engineDefaults.threads)
  const registry = yield* makeRegistry(leaseSeconds)
  const fibers = yield* FiberMap.make<string, void, never>()
  const runFiber = yield* FiberMap.runtime(fibers)()
  let [stopped, isHandingOver] = [false, false]
  // Before the fibers are interrupted, so that no waiting episode is started by the room that another leaves.
  yield* Effect.addFinalizer(() =>
    Effect.sync(() => {
      stopped = true
      admission.suspend("draining", "The server stopped.")
    }),
  )

  const prefetch = yield* makePrefetch(world, harnesses)
  let started = 0
  let madeTickets: Tickets | undefined
  const tickets = (): Tickets =>
    (madeTickets ??= makeTickets(world, harnesses, options.sampling ?? { kind: uniformSampler, seed: 0 }, prefetch))
  const scores = makeScores(tickets, options.scoreRecorder, past)

  /** Stores an end, and tells the sampler if it makes its group whole. */
  const store = Effect.fnUntraced(function* (
    episode: Episode,
    record: EpisodeRecord,
    { judged }: Ending,
    { tripped, place }: Tally,
  ) {
    if (yield* Tracing) yield* Effect.annotateCurrentSpan({ end: record.end, reward: record.reward })
    if (recorder) yield* recorder(record, { ...transcriptOf(episode), ...(judged && { judged }) })
    scores.add(record, place)
    yield* logEnd(record)
    if (tripped) yield* Effect.logError(tripped)
    if (!place || place.index + 1 < place.played.group.size) return
    const feedback = { group: place.played.group.id, rewards: place.played.rewards }
    yield* Effect.catchCause(
      Effect.sync(() => tickets().feedback(feedback)),
      Effect.logError,
    )
  })

  /** Gives an episode its place, its fiber and its entry in the registry. */
  const start = (
    asked: ResetOptions,
    config: EpisodeConfig,
    caller: Caller,
    open: Open,
    from: Source = {},
  ): Episode => {
    const { parent, id = randomUUID(), startedAt = clock.currentTimeMillisUnsafe() } = from
    const { task, harness, backend } = config.assignment
    const log = parent?.log.fork() ?? new CallLog(config.chat)
    if (rubricOf(world, task)) log.conversation ??= new Conversation()
    const origin = parent && { episode: parent.id, call: parent.log.length - 1 }
    const demand = demandOf(config)
    // A group that is brought back may have members that will never come.
    const place = admission.enter(from.attempt ? undefined : asked.group, demand, caller)
    const member = asked.group && joinAttempt(asked.group, demand.identity, from.attempt)
    let tellBreaker: ReturnType<typeof breaker.watch> | undefined
    let tally: Tally = {}
    let opened = false
    let isLogged = false

    const openUnlessTripped = (): ReturnType<Open> => {
      const refusal = breaker.refusal(task.id)
      if (refusal) return refusal
      tellBreaker = breaker.watch(task.id)
      return Effect.map(open(log), (runner) => {
        opened = true
        started++
        return runner
      })
    }
    const retire = (record: EpisodeRecord | undefined): void => {
      // One that never started has nothing to repeat, and its key must be free for another try.
      if (opened) registry.retire(episode)
      else registry.forget(episode)
      if (record && !opened) started++
      liveLog?.drop(id)
      if (record) onEnd?.(record)
    }

    const spec = { id, options: asked, config, log, origin, attempt: member?.attempt, startedAt, leaseSeconds }
    const episode: Episode = makeEpisode(spec, {
      open: Effect.flatMap(place.acquire, openUnlessTripped),
      reward: (ending) =>
        survivors.restoring(id) ? Effect.succeed(endedInReplay(ending)) : rewarded(world, task, log, ending),
      interrupt: () => Option.getOrUndefined(FiberMap.getUnsafe(fibers, id))?.interruptUnsafe(),
      onCall: () => {
        const call = liveLog && latestCallOf(spec)
        if (call) liveLog.add(call)
        isLogged = call !== undefined && (isLogged || call.call === 0)
      },
      onEnding: (ending) => {
        tally = { tripped: tellBreaker?.(ending), place: member?.leave(ending) }
        place.leave()
      },
      store: (record, ending) =>
        stopped && isHandingOver && isLogged && ending.end === "cancelled"
          ? Effect.void
          : Effect.ensuring(
              record ? store(episode, record, ending, tally) : Effect.void,
              Effect.sync(() => retire(record)),
            ),
    })
    registry.add(episode)
    const life = Effect.catchDefect(episode.run, (defect) =>
      Effect.logError("An episode was not cleaned up", Cause.die(defect)),
    )
    const attributes = { episode: id, task: task.id, harness: harness.id, backend: backend.name }
    runFiber(id, Effect.annotateLogs(traced("episode", life, attributes), { episode: id }))
    return episode
  }

  /** What the reset comes to, or why it is refused now. */
  const configFor = (asked: ResetOptions, caller: Caller): Result.Result<EpisodeConfig, RequestError> =>
    Result.flatMap(assign(asked), (assignment) => {
      if (asked.chat_template_kwargs && !asked.ids) {
        return Result.fail(
          refuse("bad_request", '"chat_template_kwargs" needs "ids": true, or else goes to your engine.'),
        )
      }
      const chat = asked.ids ? chatOf(world.tokenizer, asked.chat_template_kwargs) : Result.succeed(undefined)
      if (Result.isFailure(chat)) return Result.fail(refuse("bad_request", chat.failure))
      const maxSteps = asked.max_steps ?? options.maxSteps ?? engineDefaults.maxSteps
      const config = {
        assignment,
        harness: harnesses.assembled(assignment.harness).forSeed(assignment.seed),
        maxSteps,
        chat: chat.success,
        user: world.user,
      }
      const refusal =
        breaker.refusal() ??
        admission.refusal(asked.group, demandOf(config), caller) ??
        (asked.rows && registry.held().bytes > limits.heldBytes
          ? refuse("capacity", `Ended episodes hold over ${limits.heldBytes} bytes of rows. Fetch and release them.`)
          : undefined)
      return refusal ? Result.fail(refusal) : Result.succeed(config)
    })

  const reset: Requests["reset"] = (asked) =>
    CurrentCaller.use((caller) => {
      const earlier = asked.key === undefined ? undefined : registry.byKey(asked.key)
      if (earlier) {
        return isDeepStrictEqual(earlier.options, asked)
          ? registry.holding(earlier, earlier.firstAnswer)
          : refuse(
              "key_conflict",
              `The key ${asked.key} belongs to a reset with other arguments. Use a new key for each episode.`,
            )
      }
      const config = configFor(asked, caller)
      if (Result.isFailure(config)) return config.failure
      const episode = start(asked, config.success, caller, (log) => openRunner(config.success, log))
      return registry.holding(episode, episode.firstAnswer)
    })

  const close: Requests["close"] = ({ episode: id = "", key, end = "cancelled", detail }) =>
    Effect.suspend(() => {
      const episode = key === undefined ? registry.byId(id) : registry.byKey(key)
      if (!episode) return registry.tombstone(id)?.answer ?? registry.unknown(id)
      // A close that earns a reward stays repeatable. The next one frees the episode.
      const keep = isGraded(end) || episode.options.rows === true
      return Effect.tap(episode.close(end, detail), () => Effect.sync(() => keep || registry.forget(episode)))
    })

  const withEpisode = <A>(id: string, use: (episode: Episode) => Answering<A>): Answering<A> =>
    Effect.suspend(() => {
      const episode = registry.byId(id)
      return episode ? use(episode) : registry.unknown(id)
    })

  const fork = forker(admission, (parent, asked, open) =>
    start(asked, parent.config, { client: parent, accepted: true }, open, { parent }),
  )

  const survivors: Survivors = makeSurvivors({
    past,
    forget: registry.forget,
    restart: (id, { options: asked, seed, startedAt }, attempt) =>
      CurrentCaller.use((caller) =>
        Effect.map(Effect.fromResult(configFor({ ...asked, seed }, caller)), (config) =>
          start(asked, config, caller, (log) => openRunner(config, log), { id, startedAt, attempt }),
        ),
      ),
  })

  const step: Requests["step"] = (asked) =>
    Effect.suspend(() => {
      const episode = registry.byId(asked.episode)
      if (episode) return episode.step(asked)
      const tombstone = registry.tombstone(asked.episode)
      return tombstone ? repeatLastStep(tombstone, asked) : registry.unknown(asked.episode)
    })

  const onceRestored = <A>(id: string | undefined, request: Answering<A>): Answering<A> =>
    Effect.suspend(() => {
      const restoring = survivors.restoring(id ?? "")
      return restoring ? Effect.andThen(restoring, request) : request
    })

  return Engine.of({
    world,
    leaseSeconds,
    conflict: (task, harness) =>
      Result.match(harnesses.backendFor(task, harness), { onSuccess: () => undefined, onFailure: (why) => why }),
    check: (asked) => CurrentCaller.use((caller) => Effect.fromResult(configFor(asked, caller))),
    eventsOf: (key, call) => registry.byKey(key)?.log.at(call)?.events ?? [],
    status: () => {
      const { suspended, ...places } = admission.status()
      const refusing = suspended ?? (breaker.refusal() && "out_of_service")
      return { ...places, capacity, held: registry.held().count, started, refusing }
    },
    suspend: admission.suspend,
    isIdle: registry.isIdle,
    handOver: () => void (isHandingOver = true),
    ...heldEpisodes(registry, scores, past),
    score: scores.score,
    reset,
    close: (asked) => (asked.end && isGraded(asked.end) ? onceRestored(asked.episode, close(asked)) : close(asked)),
    step: (asked) =>
      Effect.suspend(() =>
        registry.byId(asked.episode)
          ? onceRestored(asked.episode, step(asked))
          : Effect.andThen(survivors.restore(asked), step(asked)),
      ),
    renew: (asked) =>
      withEpisode(asked.episode, (episode) =>
        hasEnded(episode) && !episode.options.rows
          ? refuse("episode_ended", "The episode has ended. Close it to get its last answer.")
          : Effect.succeed({ lease_seconds: leaseSeconds }),
      ),
    hold: ({ key }) =>
      Effect.suspend(() => {
        const episode = registry.byKey(key)
        return episode ? Effect.as(registry.holding(episode, registry.released(episode)), {}) : registry.unknown("")
      }),
    fork: (asked) =>
      onceRestored(
        asked.episode,
        withEpisode(asked.episode, (episode) => fork(episode, asked)),
      ),
    tasks: ({ after = 0 }) =>
      Effect.sync(() => ({
        tasks: tasks
          .slice(after, after + limits.tasksPerPage)
          .map((task) => ({ id: task.id, trainable: trainTasks.has(task), metadata: task.metadata ?? {} })),
        done: after + limits.tasksPerPage >= tasks.length,
      })),
    plan: (asked) =>
      Effect.suspend(() => Effect.fromResult(tickets().plan(asked))).pipe(
        Effect.map((planned) => ({ tickets: planned })),
        Effect.catchDefect((defect) =>
          isDiskFull(defect) ? postpone("The server's disk is too full to store the plan.", 1) : Effect.die(defect),
        ),
      ),
    feedback: (asked) => Effect.sync(() => ({ counted: tickets().feedback(asked) })),
    sample: ({ split = "train", count = 1, seed }) =>
      Effect.suspend(() => Effect.fromResult(asBadRequest(world.space.draw(split, seed ?? freshSeed())))).pipe(
        Effect.map((stream) => ({ harnesses: [...Iterable.take(stream, count)] })),
      ),
  })
})

/** Closing the layer cancels and records every live episode, and waits for its sandbox to go. */
export const engineLayer = (options: EngineOptions): Layer.Layer<Engine> =>
  Layer.effect(Engine, makeEngine(options)).pipe(Layer.provide(Gateway.layer))
