/** One container, whose process 1 is a supervisor. It ends when its input does, so it does not outlive the server. */
import type { Duplex } from "node:stream"
import type Docker from "dockerode"
import { Effect, Semaphore } from "effect"
import { BASH, feed, feedSupervisor, noShell, onDeath, outputOf, type Streams } from "../core/bash.ts"
import { fairTimer } from "../core/clock.ts"
import { fairSleep } from "../core/deadline.ts"
import { GRADER_CAPABILITY, KILLED } from "../core/defaults.ts"
import { SandboxError } from "../core/sandbox.ts"
import { shellWords } from "../core/shell/scripts.ts"
import { asUserScript } from "../core/users.ts"
import { statusOf, tolerating } from "../images/engine.ts"
import { exitCodeOf, unframe } from "./stream.ts"

const ENGINE_TIMEOUT_S = 180
const SHELL_TIMEOUT_MS = 30_000
/** How long the engine may take to report that a container has ended, after an exec in it has. */
const REPORT_MS = 15_000
/** The runtime soon gives up on freezing processes that are waiting for a core. */
const FREEZE_RETRIES = 20
const CUT = "The connection to the container was cut"

const lost = (message: string): SandboxError => new SandboxError({ cause: "lost", message })

/** A request to the engine. It has a timer of its own, so that it ends in a finalizer too. */
export const ask = <A>(request: () => Promise<A>): Effect.Effect<A, SandboxError> =>
  Effect.tryPromise({
    try: () =>
      new Promise<A>((resolve, reject) => {
        const giveUp = (): void => reject(new Error(`the engine has not answered for ${ENGINE_TIMEOUT_S} s`))
        const answer = request()
        void answer.then(resolve, reject).finally(fairTimer(ENGINE_TIMEOUT_S * 1000, giveUp))
      }),
    catch: (error) =>
      error instanceof SandboxError ? error : lost(`Docker failed: ${(error as Error).message.trim()}`),
  })

/** How the engine says that the container's own files keep a program from starting, or have let it end. */
const BY_ITS_FILES =
  /starting container process|start container process|error mounting|not running|passwd|unable to find (user|group)|uids? and gids?|mkdir|a directory|no such file|too many (levels|links)|permission denied|exec format/i
/** These name a path too, but one of the engine's. A crashed engine leaves such state behind, for one container alone. */
const BY_THE_ENGINE = /already exists|with id exists|containerd\/|\.sock|shim\/|ttrpc/i

/** The status does not tell the two apart, and only the first may be blamed on an agent. */
const asNoShell = (error: unknown): never => {
  const { message } = error as Error
  const isRefusal = [400, 409, 500].includes(Number(statusOf(error)))
  throw isRefusal && BY_ITS_FILES.test(message) && !BY_THE_ENGINE.test(message) ? noShell(message) : error
}

const streamsOn = (socket: Duplex): Streams => {
  const output = unframe()
  socket.on("error", () => output.destroy()).on("close", () => output.writableEnded || output.destroy())
  output.on("close", () => socket.destroy())
  return { input: socket, output: socket.pipe(output) }
}

/** dockerode's own `attach` sends its options as a body too, which would reach the container's input. */
const attachTo = (handle: Docker.Container): Promise<Duplex> =>
  new Promise((resolve, reject) => {
    const request = {
      path: `/containers/${handle.id}/attach?stream=1&stdin=1&stdout=1&stderr=1`,
      method: "POST",
      isStream: true,
      hijack: true,
      file: Buffer.alloc(0),
      statusCodes: { 200: true, 404: "no such container", 500: "server error" },
    }
    const modem: Docker["modem"] = handle.modem
    modem.dial(request, (error, stream) => (error ? reject(error) : resolve(stream as Duplex)))
  })

export interface Attached extends Streams {
  /** Closes the streams. If the supervisor had died, `loss` says by then whether that was the engine's doing. */
  readonly detach: Effect.Effect<void>
}

export type DockerContainer = ReturnType<typeof containerOn>

export const containerOn = (handle: Docker.Container, isSidecar = false) => {
  const lock = Semaphore.makeUnsafe(1)
  /** The supervisors since the last start, with process 1 first. Undefined while it is stopped. */
  let running: Array<Attached> | undefined
  let loss: SandboxError | undefined

  const recordLoss = (check: Effect.Effect<unknown, SandboxError>): Effect.Effect<unknown> =>
    Effect.catch(check, (error) => Effect.sync(() => (loss ??= error)))

  /**
   * Nothing in a container can send process 1 a SIGKILL, or close its input, which gives exit code 0. An engine that
   * crashed reports 255. A sidecar's first process is not process 1, so the agent can kill it.
   */
  const checkExit = Effect.gen(function* () {
    const { ExitCode, OOMKilled } = (yield* ask(() => handle.wait().then(() => handle.inspect()))).State
    if (ExitCode === 0 || ExitCode === 255) return yield* lost(CUT)
    if (ExitCode === KILLED && !OOMKilled && !isSidecar) return yield* lost("The container was killed from outside")
  })

  const supervise = Effect.fnUntraced(function* (streams: Streams, check: Effect.Effect<unknown, SandboxError>) {
    feedSupervisor(streams)
    yield* outputOf(streams, "ready", SHELL_TIMEOUT_MS)
    const settle = yield* onDeath(streams, recordLoss(check))
    const attached: Attached = { ...streams, detach: Effect.map(settle, () => void streams.output.destroy()) }
    running?.push(attached)
    return attached
  })

  /** Only for a container that is new or stopped. It keeps its files. */
  const start = Effect.gen(function* () {
    const streams = streamsOn(yield* ask(() => attachTo(handle)))
    running = []
    const hangUp = Effect.sync(() => streams.output.destroy())
    yield* Effect.onError(
      ask(() => handle.start().catch(asNoShell)),
      () => hangUp,
    )
    return yield* supervise(streams, checkExit)
  })

  const detachAll = Effect.suspend(() => Effect.forEach(running ?? [], ({ detach }) => detach, { discard: true }))

  /** Done once every process is dead. Given a supervisor, it does nothing if the container has restarted since. */
  const stop = (since?: Attached): Effect.Effect<void, SandboxError> =>
    Effect.gen(function* () {
      if (!running || (since && !running.includes(since))) return
      yield* detachAll
      yield* ask(() => handle.kill().catch(tolerating(409)))
      yield* ask(() => handle.wait())
      running = undefined
    }).pipe(lock.withPermits(1))

  const exec = (options: Docker.ExecCreateOptions) =>
    ask(async () => {
      const attached = { AttachStdin: true, AttachStdout: true, AttachStderr: true }
      const process = await handle.exec({ Cmd: BASH, ...attached, ...options }).catch(asNoShell)
      const streams = streamsOn(await process.start({ hijack: true, stdin: true }).catch(asNoShell))
      // The engine forgets the execs of a container that has ended.
      const exitCode = ask(() => exitCodeOf(() => process.inspect()).catch((error) => tolerating(404)(error) ?? KILLED))
      return { streams, exitCode }
    })

  /** Runs a script as root, and gives its output. */
  const script = Effect.fnUntraced(function* (text: string) {
    const { streams, exitCode } = yield* exec({ User: "0" })
    feed(streams, text)
    const printed = yield* outputOf(streams, "ended", SHELL_TIMEOUT_MS)
    return (yield* exitCode) === 0 ? printed : yield* noShell(printed)
  })

  /** A second supervisor, beside process 1. */
  const shell = Effect.fnUntraced(function* (user: string) {
    const { streams, exitCode } = yield* exec({ User: isSidecar ? "0" : user })
    // The engine would start a user other than root without the grader's capability.
    if (isSidecar) feed(streams, `${asUserScript(user, GRADER_CAPABILITY)}\n"$@" ${shellWords(BASH)}; exit`)
    // It may have died with the container. If so, nothing runs there, and the engine soon reports the end.
    const checkContainer = Effect.catch(script(""), () => Effect.raceFirst(checkExit, fairSleep(REPORT_MS)))
    const checkExec = Effect.flatMap(exitCode, (code) => (code ? checkContainer : Effect.fail(lost(CUT))))
    if (!isSidecar) return yield* supervise(streams, checkExec)
    // The engine leaves an exec's stream open when a container that shares another's processes ends.
    running?.[0]?.output.once("close", () => streams.output.destroy())
    return yield* supervise(
      streams,
      Effect.suspend(() => (isRunning() ? checkExec : checkExit)),
    )
  })

  const isRunning = (): boolean => running?.[0]?.output.readable === true

  /** Freezes its processes meanwhile. */
  const paused = <A, R>(action: Effect.Effect<A, SandboxError, R>): Effect.Effect<A, SandboxError, R> =>
    Effect.acquireUseRelease(
      ask(async () => isRunning() && handle.pause().then(() => true, tolerating(409))).pipe(
        Effect.retry({ times: FREEZE_RETRIES, while: ({ message }) => message.includes("unable to freeze") }),
      ),
      () => action,
      (isPaused) => (isPaused ? ask<void>(() => handle.unpause()) : Effect.void),
    )

  return { handle, start, stop, detachAll, shell, script, paused, isRunning, loss: () => loss }
}
