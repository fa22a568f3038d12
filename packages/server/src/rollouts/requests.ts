/** The requests `rollout`, `results`, `cancel`, `pause` and `resume`. A rollout belongs to a lease, not to a socket. */
import { Cause, Context, Deferred, Effect, FiberMap, Layer, Predicate, type Scope } from "effect"
import { isDeepStrictEqual } from "node:util"
import { type Answers, messageOf, type RequestError, type RolloutOptions, type SamplingSettings } from "#protocol"
import { CurrentCaller, Engine, type Handlers, refuse, type RolloutOperation } from "#engine"
import { type EndpointOptions, greeting, needsParser, ownFields, tokenFields } from "#policy"
import { makeOutbox } from "./outbox.ts"
import { makePool, type Pool } from "./pool.ts"
import { type Job, type Dependencies, resetFor, runGroup } from "./run.ts"

/** What a `rollout` may name, each with its replicas. */
export type Policies = ReadonlyMap<string, ReadonlyArray<EndpointOptions>>

export class Rollouts extends Context.Service<
  Rollouts,
  Handlers<RolloutOperation> & {
    /** True if stopping now would lose no result. */
    readonly isIdle: () => boolean
  }
>()("tackroom/Rollouts") {
  static readonly layer = (policies: Policies = new Map()): Layer.Layer<Rollouts, never, Engine> =>
    Layer.effect(Rollouts, makeRollouts(policies))
}

interface Accepted extends Job {
  readonly begun: Deferred.Deferred<Answers["rollout"], RequestError>
  /** Requests that wait on it. Its lease runs while there are none. */
  readers: number
  readonly lease: symbol
}

/** Each setting that vLLM or SGLang would otherwise take from the model's generation_config.json. */
const neutral = {
  temperature: 1,
  top_p: 1,
  top_k: -1,
  min_p: 0,
  repetition_penalty: 1,
  presence_penalty: 0,
  frequency_penalty: 0,
}

/** Left to itself an engine ends a reply to ids after 16 tokens. */
const samplingOf = ({ sampling, rows = true, ids }: RolloutOptions): SamplingSettings => ({
  ...(rows && neutral),
  ...(ids && { max_tokens: 4096 }),
  ...sampling,
})

const flawIn = (options: RolloutOptions): string | undefined => {
  const sampling = samplingOf(options)
  const taken = [...ownFields, ...tokenFields].find((field) => field in sampling)
  if (taken) return `Tackroom sets "${taken}" itself. Take it out of "sampling".`
  if (options.ids && !Number.isInteger(sampling.max_tokens)) return 'With "ids", "max_tokens" must be an integer.'
  if (!Predicate.isObject(sampling.chat_template_kwargs ?? {})) return '"chat_template_kwargs" must be a map.'
  const ids = new Set(options.groups.map(({ group }) => group.id))
  return ids.size < options.groups.length ? "Two groups have the same id. Give each its own." : undefined
}

const makeRollouts = Effect.fnUntraced(function* (
  policies: Policies,
): Effect.fn.Return<Rollouts["Service"], never, Engine | Scope.Scope> {
  const engine = yield* Engine
  const scope = yield* Effect.scope
  const pools = new Map([...policies].map(([name, replicas]) => [name, makePool(replicas)]))
  const jobs = new Map<string, Accepted>()
  const leases = yield* FiberMap.make<symbol>()

  const poolNamed = (name: string): Effect.Effect<Pool, RequestError> => {
    const pool = pools.get(name)
    const fix = pools.size > 0 ? `It has ${[...pools.keys()].join(", ")}.` : "Start it with --policy NAME=URL."
    return pool ? Effect.succeed(pool) : Effect.fail(refuse("bad_request", `The server has no such policy. ${fix}`))
  }

  // In parts, so that a server that was stopped loses only one of them.
  const lease = Effect.replicateEffect(Effect.sleep(engine.leaseSeconds * 250), 4)
  const expire = (job: Accepted) =>
    Effect.andThen(lease, () => {
      if (jobs.get(job.options.key) === job) jobs.delete(job.options.key)
      return Deferred.succeed(job.stop, `No request named the rollout for ${engine.leaseSeconds} s.`)
    })

  const leased = <A>(job: Accepted, request: Effect.Effect<A, RequestError>) =>
    Effect.acquireUseRelease(
      Effect.suspend(() => (job.readers++ === 0 ? FiberMap.remove(leases, job.lease) : Effect.void)),
      () => request,
      () => (--job.readers === 0 ? Effect.asVoid(FiberMap.run(leases, job.lease, expire(job))) : Effect.void),
    )

  const withJob = <A>(key: string, use: (job: Accepted) => Effect.Effect<A, RequestError>) =>
    Effect.suspend(() => {
      const job = jobs.get(key)
      const why = "Its lease ended, or the server was restarted. Start a new one."
      return job
        ? leased(job, use(job))
        : Effect.fail(refuse("unknown_rollout", `This server has no rollout ${key}. ${why}`))
    })

  /** Refuses a rollout that could only fail, before any of it runs. */
  const prepare = Effect.fnUntraced(function* (options: RolloutOptions): Effect.fn.Return<Dependencies, RequestError> {
    const pool = yield* poolNamed(options.policy)
    const flaw = flawIn(options)
    if (flaw) return yield* refuse("bad_request", flaw)
    const rules = yield* Effect.forEach(options.groups, (group) => engine.check(resetFor(options, group)))
    const { chat } = rules[0]!
    const sampling = samplingOf(options)
    const tokenOptions = { tokens: options.rows ?? true, stops: chat?.stops }
    const request = { ...greeting, prompt_ids: chat && (yield* Effect.orDie(chat.prompt(greeting.messages, []))) }
    const parsed = !chat && rules.some(({ assignment }) => needsParser([assignment.task], [assignment.harness]))
    yield* Effect.mapError(pool.check(sampling, tokenOptions, request, parsed), ({ message }) =>
      refuse("policy_failed", message),
    )
    return { engine, acquire: pool.acquire(sampling, tokenOptions) }
  })

  const run = Effect.fnUntraced(function* (job: Accepted): Effect.fn.Return<void, RequestError, Scope.Scope> {
    const { options, stop, begun } = job
    const { groups, deadline_seconds: seconds } = options
    const dependencies = yield* prepare(options)
    const sizes = groups.map(({ group }) => group.size)
    yield* Deferred.succeed(begun, { episodes: sizes.reduce((sum, size) => sum + size), sampling: samplingOf(options) })
    if (seconds !== undefined) {
      yield* Effect.forkScoped(Effect.delay(Deferred.succeed(stop, "The rollout's deadline passed."), seconds * 1000))
    }
    // Enough to fill the server, and too few to overrun its queue.
    const concurrency = Math.ceil(engine.status().capacity / Math.max(...sizes)) + 1
    yield* Effect.forEach(groups, (group) => runGroup(dependencies, job, group), { concurrency, discard: true }).pipe(
      Effect.provideService(CurrentCaller, { ...(yield* CurrentCaller), accepted: true }),
    )
  }, Effect.scoped)

  const start = (options: RolloutOptions): Effect.Effect<Answers["rollout"], RequestError> => {
    const [stop, begun] = [Deferred.makeUnsafe<string>(), Deferred.makeUnsafe<Answers["rollout"], RequestError>()]
    const job: Accepted = { options, outbox: makeOutbox(), stop, begun, readers: 0, lease: Symbol() }
    jobs.set(options.key, job)
    const fail = (error: RequestError) => {
      // One that never began leaves its key free for another try.
      if (!Deferred.isDoneUnsafe(begun)) jobs.delete(options.key)
      return Effect.andThen(Deferred.fail(begun, error), job.outbox.close(error))
    }
    return run(job).pipe(
      Effect.matchEffect({ onSuccess: () => job.outbox.close(), onFailure: fail }),
      Effect.onError((cause) => fail(refuse("internal", `The rollout stopped: ${messageOf(Cause.squash(cause))}`))),
      Effect.forkIn(scope),
      Effect.andThen(leased(job, Deferred.await(begun))),
    )
  }

  return {
    isIdle: () =>
      [...jobs.values()].every(
        ({ outbox, stop }) =>
          outbox.state() === "delivered" || (outbox.state() === "closed" && Deferred.isDoneUnsafe(stop)),
      ),
    rollout: (options) =>
      Effect.suspend(() =>
        jobs.has(options.key)
          ? withJob(options.key, (job) =>
              isDeepStrictEqual(job.options, options)
                ? Deferred.await(job.begun)
                : Effect.fail(refuse("key_conflict", `The key ${options.key} belongs to another rollout.`)),
            )
          : start(options),
      ),
    results: ({ key, after }) => withJob(key, ({ outbox }) => outbox.read(after)),
    cancel: ({ key }) =>
      withJob(key, ({ outbox, stop }) => {
        const cancelled = outbox.state() === "open"
        return Effect.as(Deferred.succeed(stop, "The rollout was cancelled."), { cancelled })
      }),
    pause: ({ policy, abort = false }) => Effect.flatMap(poolNamed(policy), (pool) => pool.pause(abort)),
    resume: ({ policy, version }) => Effect.flatMap(poolNamed(policy), (pool) => pool.resume(version)),
  }
})
