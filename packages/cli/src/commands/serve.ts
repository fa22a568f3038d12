import { Context, Effect, Fiber, Layer } from "effect"
import { Command, Flag } from "effect/cli"
import { samplerNamed } from "#harness-space"
import { InputError, limits } from "#protocol"
import { openViewer } from "#web"
import { Engine, engineDefaults, engineLayer, watchMachine } from "#engine"
import { type EndpointOptions, noveltyOf } from "#policy"
import { makeManifest, openLiveLog, openRun, openSamplerJournal } from "#runs"
import { drain, listen, makeMetrics, operationRoutes, patientRecorder, Rollouts } from "#server"
import { condemnedIn } from "../condemned.ts"
import { addressFlags, amountFlag, countFlag, jsonFlag, optionalFlag, worldFlags } from "../flags.ts"
import { hideFromLogs } from "../logging.ts"
import { print, printJson, warn } from "../output.ts"
import { trustParserFlag } from "../policy.ts"
import { penaltyFlags } from "../reward-flags.ts"
import { loadWorld } from "../world.ts"
import { needInstalled } from "./drivers.ts"

const flags = {
  ...worldFlags,
  penalties: penaltyFlags,
  ...addressFlags(8420),
  out: Flag.String("out").pipe(Flag.withDescription("A run folder that stores every episode"), optionalFlag),
  capacity: countFlag(
    "capacity",
    "Live episodes at once. Further resets wait. What the machine allows, unless given",
  ).pipe(Flag.withDefault(engineDefaults.capacity)),
  queue: countFlag("queue", "Resets that may wait. Further ones are told to come back later").pipe(optionalFlag),
  threads: countFlag(
    "threads",
    "The most threads that render and tokenize prompts. One for each core and 4 GB of memory, unless given",
    Infinity,
    0,
  ).pipe(Flag.withDefault(engineDefaults.threads)),
  drain: amountFlag("drain", "Seconds that live episodes get to finish after SIGTERM", 1e6).pipe(Flag.withDefault(25)),
  leaseSeconds: countFlag("lease", "Seconds that an episode lives with no request").pipe(
    Flag.withDefault(engineDefaults.leaseSeconds),
  ),
  maxSteps: countFlag("max-steps", "Model calls in an episode, unless its reset says otherwise", limits.steps).pipe(
    Flag.withDefault(engineDefaults.maxSteps),
  ),
  sampler: Flag.String("sampler").pipe(
    Flag.withDescription("What answers plan requests: uniform, weighted, pairing, pairing:K or adaptive"),
    Flag.withDefault("uniform"),
  ),
  seed: Flag.Int("seed").pipe(Flag.withDescription("The sampler's seed"), Flag.withDefault(0)),
  policy: Flag.String("policy").pipe(
    Flag.withDescription("NAME=URL of an engine that rollout requests may name. Repeat a name for its replicas"),
    Flag.atLeast(0),
  ),
  model: Flag.String("model").pipe(Flag.withDescription("The model to ask for, if engines list several"), optionalFlag),
  trustParser: trustParserFlag,
  json: jsonFlag,
}

const policiesOf = Effect.fnUntraced(function* (entries: ReadonlyArray<string>, shared: Omit<EndpointOptions, "url">) {
  const policies = new Map<string, Array<EndpointOptions>>()
  for (const entry of entries) {
    const [, name, url = ""] = /^([\w.-]+)=(https?:\/\/.+)$/i.exec(entry) ?? []
    if (name === undefined || !URL.canParse(url)) {
      return yield* new InputError({ message: "Give each --policy as NAME=URL, such as actor=http://127.0.0.1:8000." })
    }
    policies.set(name, [...(policies.get(name) ?? []), { url, ...shared }])
  }
  return policies
})

/** Waits for the first SIGTERM. A second goes to the runtime's own listeners, which stop the command at once. */
const firstTermination = Effect.callback<void>((resume) => {
  const others = process.listeners("SIGTERM")
  const handBack = (): void => {
    for (const listener of others) process.on("SIGTERM", listener)
    process.off("SIGTERM", onSignal)
  }
  const onSignal = (): void => {
    handBack()
    resume(Effect.void)
  }
  process.on("SIGTERM", onSignal)
  for (const listener of others) process.off("SIGTERM", listener)
  return Effect.sync(handBack)
})

/** `load` gives the world that the flags ask for. */
export const serveCommandWith = (load: typeof loadWorld) =>
  Command.make(
    "serve",
    flags,
    Effect.fnUntraced(function* (given) {
      const { sampler, seed } = given
      hideFromLogs(given.token)
      const kind = yield* Effect.fromResult(samplerNamed(sampler))
      const policies = yield* policiesOf(given.policy, { model: given.model, trustParser: given.trustParser })
      const world = yield* load(given)
      const { space, suite } = world
      yield* needInstalled(space, given.space)
      const run =
        given.out === undefined
          ? undefined
          : yield* openRun(given.out, makeManifest(world, { novelty: noveltyOf(world) }))
      const journal = given.out === undefined ? undefined : yield* openSamplerJournal(given.out, { sampler, seed })
      const liveLog = given.out === undefined ? undefined : yield* openLiveLog(given.out, given.leaseSeconds)
      const store = run && patientRecorder(run.recorder)
      const viewer = yield* openViewer({
        dirs: [given.out ?? []].flat(),
        world: () => Effect.succeed(world),
        live: true,
      })
      const metrics = makeMetrics(space)
      const sampling = { kind, seed, ...journal }
      const services = yield* Layer.build(
        engineLayer({
          ...given,
          world,
          sampling,
          liveLog,
          recorder: viewer.tap(store?.recorder),
          scoreRecorder: run?.scoreRecorder ?? viewer.scoreRecorder,
          onEnd: metrics.count,
        }).pipe((engine) => Layer.provideMerge(Rollouts.layer(policies), engine)),
      )
      yield* Effect.addFinalizer(() => store?.giveUp ?? Effect.void)
      const backends = world.backends.map(({ name }) => name)
      yield* Effect.provide(watchMachine(given.out), services)
      const routes = [...operationRoutes(Context.get(services, Engine), metrics), ...viewer.routes]
      const { url, port, page } = yield* Effect.provide(listen({ ...given, routes }), services)
      const stopped = yield* firstTermination.pipe(
        Effect.andThen(Effect.provide(drain(given.drain), services)),
        Effect.forkScoped({ startImmediately: true }),
      )

      for (const { task, message, condemned } of suite.refused)
        if (!condemned) yield* warn(`Refused task ${task}: ${message}`)
      yield* given.json
        ? printJson({
            url,
            port,
            space: space.name,
            tasks: suite.name,
            left_out: condemnedIn(suite).length,
            backends,
            capacity: given.capacity,
          })
        : print(
            [
              `Listening on ${url}`,
              `The viewer is at ${page}`,
              `Space ${space.name}: ${space.size} harnesses. Backends: ${backends.join(", ")}. Capacity: ${given.capacity}.`,
              `Tasks ${suite.name}: ${suite.divided ? `${suite.train.length} train, ${suite.test.length} test` : `${suite.train.length}, undivided`}.`,
            ].join("\n"),
          )
      yield* Effect.raceFirst(Fiber.join(stopped), store?.failure ?? Effect.never)
    }, Effect.scoped),
  ).pipe(Command.withDescription("Serve episodes over WebSocket"))

export const serveCommand = serveCommandWith(loadWorld)
