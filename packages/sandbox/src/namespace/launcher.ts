/** The server's side of the launcher. It keeps every unfinished order, so that a launcher's death loses nothing. */
import { type ChildProcess, fork } from "node:child_process"
import { Socket } from "node:net"
import { extname } from "node:path"
import { Deferred, Effect, type Scope } from "effect"
import { awakeMs } from "../core/clock.ts"
import { fairSleep } from "../core/deadline.ts"
import { idMap } from "../core/ids/map.ts"
import type { Supervisor } from "../core/runtime.ts"
import { SandboxError } from "../core/sandbox.ts"
import { failureCheck } from "./failure.ts"
import type { Failure, Job, Launch, Notice, Order, Running } from "./messages.ts"
import { kill as killProcess, signal, signalAll } from "../host/processes.ts"

const WORKER = new URL("./launcher.worker" + extname(import.meta.url), import.meta.url)
const DRAIN_MS = 5000
const RESUME_EVERY_MS = 1000
const CLOSE_TIMEOUT_MS = 20_000
/** After this many launchers in a row have died before they were ready, what waits for them fails. */
const MAX_FAILED_STARTS = 10
const CLOSED: Failure = { cause: "unavailable", message: "The sandbox's backend is closed" }
const NO_LAUNCHER: Failure = { cause: "lost", message: "The launcher of sandboxes keeps dying" }

export interface Launched extends Supervisor {
  readonly id: number
}

export interface Launcher {
  readonly launch: (launch: Launch) => Effect.Effect<Launched, SandboxError>
  /** Makes the sandbox folder `to`, with a copy of the files of `from`. Fails if the disk has no room for it. */
  readonly copy: (from: string, to: string, system?: ReadonlyArray<string>) => Effect.Effect<void, SandboxError>
  /** Removes a folder soon. */
  readonly remove: (path: string) => void
}

interface Pending {
  readonly job: Job
  readonly end: (failure?: Failure) => void
  readonly onStart?: (running: Running, input: Socket, output: Socket) => void
  output?: Socket | undefined
  input?: Socket
  running?: Running
  killed?: boolean
}

// Detached, so that it outlives a Ctrl-C or a kill of the server's process group for long enough to clean up.
const spawnWorker = (args: ReadonlyArray<string>): ChildProcess =>
  fork(WORKER, args, {
    execArgv: ["--max-semi-space-size=1"],
    // Run from source with no cache, it would hold the type stripper, and each spawn would copy that.
    env: { NODE_COMPILE_CACHE: process.env["NODE_COMPILE_CACHE"] },
    cwd: "/",
    detached: true,
    stdio: ["pipe", "ignore", "inherit", "ipc"],
  })

/** The launcher removes the folder `home` when the scope closes, or when this process dies. */
export const openLauncher = Effect.fnUntraced(function* (
  bwrap: string,
  home: string,
  controllers: ReadonlyArray<string>,
): Effect.fn.Return<Launcher, never, Scope.Scope> {
  const pending = new Map<number, Pending>()
  const stopped = yield* Deferred.make<void>()
  let worker: ChildProcess | undefined
  let closed = false
  let failedStarts = 0
  let lastId = 0
  let pause: { readonly beforeMs: number; readonly since?: number } = { beforeMs: 0 }

  const pausedMs = (): number => pause.beforeMs + (pause.since === undefined ? 0 : awakeMs() - pause.since)
  const setPaused = (paused: boolean): void => {
    pause = { beforeMs: pausedMs(), ...(paused && { since: awakeMs() }) }
  }

  const send = (order: Order): void => {
    if (!closed) (worker ??= startWorker()).send(order, () => {})
  }

  const submit = (entry: Pending): void => {
    if (closed) return entry.end(CLOSED)
    pending.set(++lastId, entry)
    send({ ...entry.job, id: lastId })
  }

  const receive = (notice: Notice, socket: Socket | undefined): void => {
    if (notice.type === "ready") return void (failedStarts = 0)
    if (notice.type === "paused") return setPaused(notice.paused)
    const entry = pending.get(notice.id)
    if (notice.type === "end") {
      pending.delete(notice.id)
      entry?.end(notice.failure)
    } else if (notice.type === "output" && entry) entry.output = socket
    else if (notice.type === "input" && entry?.output && socket)
      entry.onStart?.((entry.running = notice.running), (entry.input = socket), entry.output)
    else send({ type: "kill", id: notice.id })
  }

  const onWorkerDeath = (): void => {
    worker = undefined
    setPaused(false)
    const all = [...pending]
    const live = all.flatMap(([, { running }]) => running ?? [])
    if (closed || ++failedStarts >= MAX_FAILED_STARTS) {
      pending.clear()
      failedStarts = 0
      for (const [, { end }] of all) end(closed ? CLOSED : NO_LAUNCHER)
      for (const { init } of live) killProcess(init)
      if (closed) Deferred.doneUnsafe(stopped, Effect.void)
    } else if (all.length > 0) {
      // Nothing watches the disk or the memory until the next launcher resumes them.
      const agents = live.filter(({ launch }) => launch.role === "agent")
      setPaused(true)
      signalAll(agents, "SIGSTOP")
      send({ type: "adopt", live })
      for (const [id, entry] of all) {
        if (entry.killed) send({ type: "kill", id })
        if (entry.running) continue
        // A sandbox that was half started exits when its input closes, and the new one gets another id.
        entry.output?.destroy()
        pending.delete(id)
        submit(entry)
      }
    }
  }

  const startWorker = (): ChildProcess => {
    const child = spawnWorker([bwrap, home, controllers.join(), JSON.stringify(idMap())])
    const onDeath = (): void => (worker === child ? onWorkerDeath() : undefined)
    return child
      .on("exit", onDeath)
      .on("error", onDeath)
      .on("message", (notice: Notice, handle) => {
        const socket = handle instanceof Socket ? handle.on("error", () => {}) : undefined
        if (worker === child) receive(notice, socket)
        else socket?.destroy()
      })
  }

  const launch: Launcher["launch"] = (launch) =>
    Effect.callback<Launched, SandboxError>((resume) => {
      let onEnd = (failure = CLOSED): void => resume(Effect.fail(new SandboxError(failure)))
      const onStart: Pending["onStart"] = (running, input, output) => {
        const { check, settle } = failureCheck(home, running, input, output)
        const dead = Deferred.makeUnsafe<void>()
        // The launcher keeps the evidence of why a sandbox ended until it gets this order.
        const orderKill = (): void => {
          settle()
          if (!entry.killed && pending.has(running.id)) send({ type: "kill", id: running.id })
          entry.killed = true
        }
        output.once("close", orderKill)
        onEnd = (failure) => {
          settle(failure && new SandboxError(failure))
          // Read to its end first, since what is unread tells whether a command had begun.
          if (!output.destroyed) setTimeout(output.resume().destroy.bind(output), DRAIN_MS).unref()
          Deferred.doneUnsafe(dead, Effect.void)
        }
        const kill = Effect.andThen(Effect.sync(orderKill), Deferred.await(dead))
        const hostPid = Effect.succeed(running.init.pid)
        resume(Effect.succeed({ id: running.id, hostPid, input, output, kill, failure: check, pausedMs }))
      }
      const end: Pending["end"] = (failure) => {
        if (entry.input) entry.input.destroy()
        else entry.output?.destroy()
        onEnd(failure)
      }
      const entry: Pending = { job: { type: "launch", launch }, onStart, end }
      submit(entry)
    }).pipe(Effect.uninterruptible)

  const copy: Launcher["copy"] = (from, to, system) =>
    Effect.callback<void, SandboxError>((resume) =>
      submit({
        job: { type: "copy", from, to, system },
        end: (failure) => resume(failure ? Effect.fail(new SandboxError(failure)) : Effect.void),
      }),
    ).pipe(Effect.uninterruptible)

  // A launcher that something has stopped would hold up every order, and watch nothing.
  const resuming = setInterval(() => worker?.pid && signal(-worker.pid, "SIGCONT"), RESUME_EVERY_MS).unref()
  yield* Effect.addFinalizer(() => Effect.sync(() => clearInterval(resuming)))
  yield* Effect.addFinalizer(() => {
    closed = true
    worker?.stdin?.destroy()
    const giveUp = Effect.andThen(
      fairSleep(CLOSE_TIMEOUT_MS),
      Effect.sync(() => worker?.kill("SIGKILL")),
    )
    const waiting = Effect.race(Deferred.await(stopped), Effect.andThen(giveUp, Effect.never))
    return worker ? waiting : Effect.void
  })
  return { launch, copy, remove: (path) => submit({ job: { type: "remove", path }, end: () => {} }) }
})
