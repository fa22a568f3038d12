/** Runs an episode's harness in its sandbox, and grades it. It knows nothing of leases, repeats or records. */
import { Cause, Clock, Effect, Exit, Scope } from "effect"
import { type GradeContext, graderTranscript, type Stage, type Task, type TaskEntry } from "#envs"
import {
  type Assembled,
  Conversation,
  type DriverContext,
  type DriverError,
  type DriverSession,
  type ModelRequest,
  type Next,
} from "#harness"
import { type AssistantMessage, type GradedEnd, limits, type RequestError } from "#protocol"
import { type Sandbox, stalledMs } from "#sandbox"
import type { PooledChat } from "#models"
import type { Assignment } from "./assignment.ts"
import type { CallLog } from "./call-log.ts"
import { blameStep, type Ending, type Failure, inPhase, ungradedBy } from "./fault.ts"
import { type GraderHistory, gradeStage, newHistory, prepareNext } from "./grading.ts"
import { refuse } from "./refusals.ts"
import { partsOf } from "./reward.ts"
import { traced } from "./tracing.ts"
import { canAnswer, type UserModel, userReply } from "./user.ts"

export interface EpisodeConfig {
  readonly assignment: Assignment
  readonly harness: Assembled
  readonly maxSteps: number
  /** Given where observations carry ids. */
  readonly chat?: PooledChat | undefined
  readonly user?: UserModel | undefined
}

/** The harness's next model call, or the end. */
export type Progress = ModelRequest | Ending

/** Gives a runner whose first call is in the log. The scope owns its sandbox. */
export type Open = (log: CallLog) => Effect.Effect<Runner, Failure | RequestError, Scope.Scope>

export interface Runner {
  readonly step: (reply: AssistantMessage, cutOff: boolean, promptTokens?: number) => Effect.Effect<Progress>
  /** Grades the work as it stands, and enters no further stage. `why` explains the end. */
  readonly grade: (end: GradedEnd, why?: string) => Effect.Effect<Ending>
  /** Opens copies that wait for the same reply. Undefined where the backend or the driver cannot be copied. */
  readonly forker: () => Open | undefined
  readonly activeMs: () => number
}

/** Where an episode stands in its task. */
interface Position {
  readonly stage: Stage
  /** Of the stage's time limit. */
  usedMs: number
  chains: number
  /** What the user and the agent have said to each other, in turn. */
  said?: ReadonlyArray<string>
  userHasLeft?: boolean
}

const histories = new WeakMap<TaskEntry, GraderHistory>()

const explained = (ending: Ending, more: string | undefined): Ending => ({
  ...ending,
  detail: [ending.detail, more].filter(Boolean).join("\n") || undefined,
})

const orUngraded = <A>(work: Effect.Effect<A, Failure>): Effect.Effect<A | Ending> =>
  Effect.catch(work, (failure) => Effect.succeed(ungradedBy(failure)))

const makeRunner = Effect.fnUntraced(function* (config: EpisodeConfig, log: CallLog, task: Task, sandbox: Sandbox) {
  const { backend, seed, task: entry } = config.assignment
  const clock = yield* Clock.Clock
  const scope = yield* Effect.scope
  const history = histories.get(entry) ?? histories.set(entry, newHistory()).get(entry)!
  const grading: GradeContext = {
    transcript: () => graderTranscript(log.conversation!.messages()),
    open: backend.open,
    openUntouched: Effect.suspend(() => backend.open(task.sandbox)),
  }
  let position: Position = { stage: task, usedMs: 0, chains: 0 }
  let session: DriverSession
  /** Owns what the stage's driver has started. */
  let driverScope: Scope.Closeable | undefined
  let resumedAt = 0
  let activeMs = 0
  let outsideMs = 0

  /** The agent's clock. It stands still for the task's own code, while the sandbox waits or the server is stopped. */
  const now = (): number =>
    Number(clock.monotonicTimeNanosUnsafe()) / 1e6 - stalledMs() - (sandbox.waitedMs?.() ?? 0) - outsideMs

  /** Such work has a limit of its own, and may wait for other episodes'. */
  const offTheClock = <A, E>(work: Effect.Effect<A, E>): Effect.Effect<A, E> =>
    Effect.suspend(() => {
      const askedAt = now()
      return Effect.map(work, (result) => {
        outsideMs += now() - askedAt
        return result
      })
    })

  const { user, tools: own } = task
  const tools: Task["tools"] = own && { ...own, call: (name, given) => offTheClock(own.call(name, given)) }

  /** A user who has left is not asked again. */
  const respond: DriverContext["respond"] = (words) => {
    if (position.userHasLeft) return Effect.undefined
    const said = [...(position.said ?? [task.instruction]), words]
    return Effect.map(offTheClock(userReply(user!, config.user, said)), ({ message, isLast }) => {
      position.said = [...said, message ?? ""]
      position.userHasLeft = isLast || message === undefined
      return message
    })
  }

  const driverContext = (): DriverContext => ({
    instruction: position.stage.instruction,
    workdir: sandbox.workdir,
    sandbox,
    noSandbox: entry.needs.sandbox === false,
    mcpServers: task.mcpServers,
    tools,
    system: task.system,
    respond: canAnswer(user) ? respond : undefined,
    seed,
    remainingMs: () => position.stage.timeLimitMs - position.usedMs - (now() - resumedAt),
    newChain: () => position.chains++,
    conversation: log.conversation,
    report: (event) => log.report(event),
  })

  const enter = (stage: Stage): Effect.Effect<Next, DriverError> =>
    Effect.suspend(() => {
      position = { stage, usedMs: 0, chains: position.chains }
      resumedAt = now()
      log.conversation?.user(stage.instruction)
      session = config.harness.session(driverContext())
      driverScope = Scope.forkUnsafe(scope)
      return Scope.provide(session.start, driverScope)
    })

  /** `then` gets the graded end, and the stage that the grader names next. */
  const gradeWork = <A>(
    end: GradedEnd,
    why: string | undefined,
    then: (ending: Ending, next?: Stage) => Effect.Effect<A, Failure>,
  ): Effect.Effect<A | Ending> =>
    Effect.suspend(() => (driverScope ? Scope.close(driverScope, Exit.void) : Effect.void)).pipe(
      // The work is what it is, whether or not its driver stops cleanly.
      Effect.catchDefect((defect) => Effect.logError("The driver did not stop cleanly", Cause.die(defect))),
      Effect.flatMap(() => traced("grade", gradeStage(position.stage, sandbox, grading, history))),
      Effect.flatMap(({ reward, rewards, detail, cheat, next }) =>
        then(explained({ end, reward, parts: partsOf(rewards), cheat, detail: why }, detail), next),
      ),
      orUngraded,
    )

  const grade: Runner["grade"] = (end, why) => gradeWork(end, why, (ending) => Effect.succeed(ending))

  /** Grades the stage, and moves on if the task has another. */
  const endStage = (end: GradedEnd, why?: string): Effect.Effect<Progress> =>
    gradeWork<Progress>(end, why, (ending, next) => {
      if (!next || log.answered >= config.maxSteps) return Effect.succeed(ending)
      return Effect.flatMap(prepareNext(next, sandbox, grading), (obstacle) =>
        obstacle === undefined
          ? inPhase("step", Effect.flatMap(enter(next), follow))
          : Effect.succeed(explained(ending, obstacle)),
      )
    })

  const follow = (next: Next): Effect.Effect<Progress> => {
    if ("end" in next) return endStage(next.end, next.detail)
    if (position.usedMs >= position.stage.timeLimitMs) return endStage("time_limit")
    if (log.answered >= config.maxSteps) return endStage("step_limit")
    return log.bytes > limits.episodeBytes ? endStage("context_overflow") : Effect.succeed(next)
  }

  const afterStep = (next: Next): Effect.Effect<Progress> => {
    const spent = Math.max(0, now() - resumedAt)
    position.usedMs += spent
    activeMs += spent
    return follow(next)
  }

  const afterFailure = (cause: Cause.Cause<unknown>): Effect.Effect<Progress> =>
    Effect.catch(inPhase("step", Effect.failCause(cause)), (failure) =>
      orUngraded(Effect.flatMap(blameStep(failure, grading), (end) => grade(end, failure.message))),
    )

  const runner: Runner = {
    step: (...given) => {
      const stepping = Effect.suspend(() => {
        resumedAt = now()
        return session.step(...given)
      })
      return Effect.catchCause(Effect.flatMap(stepping, afterStep), afterFailure)
    },
    grade,
    activeMs: () => activeMs,
    forker: () => {
      const [forkSandbox, forkSession] = [sandbox.fork, session.fork]
      const forkTask = task.fork ?? (entry.start ? undefined : Effect.succeed(task))
      if (!forkSandbox || !forkSession || !forkTask) return undefined
      return (copiedLog) =>
        inPhase(
          "start",
          Effect.flatMap(Effect.all([forkTask, forkSandbox]), (copies) =>
            resumeRunner(config, copiedLog, ...copies, position, forkSession),
          ),
        )
    },
  }
  const resume = (from: Position, forkSession: NonNullable<DriverSession["fork"]>): Runner => {
    position = { ...from }
    session = forkSession(driverContext())
    return runner
  }
  return { runner, enter, resume }
})

const resumeRunner = (
  config: EpisodeConfig,
  log: CallLog,
  task: Task,
  sandbox: Sandbox,
  from: Position,
  forkSession: NonNullable<DriverSession["fork"]>,
): Effect.Effect<Runner, never, Scope.Scope> =>
  Effect.map(makeRunner(config, log, task, sandbox), ({ resume }) => resume(from, forkSession))

/** Each try has a scope of its own, so that a failed one leaves nothing behind. */
const tryToStart = Effect.fnUntraced(
  function* (config: EpisodeConfig, log: CallLog) {
    const { task: entry, backend, seed } = config.assignment
    const task = entry.start ? yield* entry.start(seed) : yield* entry.open(seed)
    const sandbox = yield* backend.open(task.sandbox)
    if (task.prepare) yield* task.prepare(sandbox)
    if (task.readsTranscript || log.conversation) log.conversation = new Conversation()
    const { runner, enter } = yield* makeRunner(config, log, task, sandbox)
    return { runner, first: yield* enter(task) }
  },
  (starting) =>
    Effect.flatMap(Effect.scope, (parent) => {
      const scope = Scope.forkUnsafe(parent)
      return Effect.tapError(inPhase("start", Scope.provide(starting, scope)), () => Scope.close(scope, Exit.void))
    }),
)

/** A start that fails for want of a sandbox is tried once more. */
export const openRunner = Effect.fnUntraced(function* (config: EpisodeConfig, log: CallLog) {
  const { runner, first } = yield* Effect.catchIf(
    tryToStart(config, log),
    ({ cause }) => cause === "unavailable" || cause === "lost",
    () => tryToStart(config, log),
  )
  if ("end" in first && first.end !== "context_overflow") {
    const message = first.detail ?? "the harness exited before its first model call"
    return yield* Effect.fail<Failure>({ phase: "start", cause: "unavailable", message })
  }
  const flaw = "end" in first ? "its first request does not fit the harness's window" : yield* log.open(first)
  if (flaw === undefined) return runner
  return yield* refuse("invalid_combination", `The task ${config.assignment.task.id} could not start: ${flaw}`)
})
