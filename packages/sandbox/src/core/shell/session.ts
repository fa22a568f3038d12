/** The host's side of the conversation with one supervisor (assets/supervisor.bash), over plain byte streams. */
import { randomUUID } from "node:crypto"
import { readFileSync } from "node:fs"
import type { Readable, Writable } from "node:stream"
import { Effect } from "effect"
import { packageFile } from "#protocol"
import { awakeMs, cpuShare, fairTimer } from "../clock.ts"
import type { SandboxError } from "../sandbox.ts"
import { ReplyReader, type Status } from "./reply.ts"
import { sampled, startUsage, type Usage, usedBy } from "./usage.ts"

/**
 * The program to run in a sandbox, with bash. The argument `warm` starts the kept shell at once.
 * It prints one line when it is ready. It needs bash 4.4, `cat` and /proc.
 */
export const supervisorScript = (): string =>
  readFileSync(packageFile("packages/sandbox/assets/supervisor.bash"), "utf8")

/** The standard input and output of a running supervisor. */
export interface Link {
  readonly input: Writable
  readonly output: Readable
  /** Done once every process in the sandbox is dead. */
  readonly kill: Effect.Effect<void>
  /** Variables that hold for this supervisor alone, such as the address of its proxy. */
  readonly env?: Readonly<Record<string, string>>
  /**
   * What has happened to the sandbox other than by a command's own doing, if anything. It is asked before and after
   * each operation, and again once `kill` is done. An error fails that operation, and ends this supervisor.
   * Unless it is to be `thorough`, it may leave a costly look for after the next operation.
   */
  readonly failure?: (thorough?: boolean) => SandboxError | undefined
  /** Grows while the backend holds the sandbox's processes still. No limit counts that time. */
  readonly pausedMs?: () => number
}

export interface Request {
  /** `own` is for our own scripts alone: they run in a subshell of the supervisor's, and end with `return`. */
  readonly shell: "kept" | "fresh" | "own"
  readonly command: string
  readonly timeoutMs: number
  readonly onOutput: (chunk: Buffer) => void
  readonly onIdle?: (() => void) | undefined
}

export interface Reply {
  /** False only where the command surely never began: the output came to its end with no sign of it. */
  readonly started: boolean
  /** Why the host told the supervisor to stop it, if it did. */
  readonly stopped: "time_limit" | "starved" | undefined
  /** From its start to its end, and what of that it would have taken on a quiet machine. */
  readonly elapsedMs: number
  readonly usedMs: number
  /** Undefined when the supervisor died or stopped answering. */
  readonly status: Status | undefined
}

const HEADER_BYTES = 80
/** How long a supervisor may take over its own work, on a quiet machine, before it counts as lost. */
const PATIENCE_MS = 10_000
const SLOWEST_BYTES_PER_MS = 1000
const FLUSH_EVERY_MS = 250
/** Between samples of a running command, which come more rarely the longer it has run. */
const SAMPLE_MS = { least: 100, most: 1000 }
/** A command that has taken this much longer than its limit, and still has not used it, is given up. */
const STARVED = { slowdown: 100, graceMs: 60_000 }

const fullShare = (): number => 1

const newMarker = (): string => randomUUID().replaceAll("-", "").slice(4)

export class Session {
  alive = true
  readonly link: Link
  readonly #cpus: number
  #hushed = false
  #usage: Usage | undefined
  #listener: { readonly data: (chunk: Buffer) => void; readonly close: () => void } | undefined

  constructor(link: Link, prelude: string, cpus: number) {
    this.link = link
    this.#cpus = cpus
    const close = (): void => {
      this.alive = false
      this.#listener?.close()
    }
    // What the supervisor wrote before it died is still to be read, so only the end of its output ends an exchange.
    link.input.on("error", () => (this.alive = false))
    link.output.on("error", close).on("close", close)
    link.output.on("data", (chunk: Buffer) => (this.#listener ? this.#listener.data(chunk) : this.#hush()))
    if (link.output.destroyed) close()
    this.#send("prelude", prelude)
  }

  /** What the command under way has used of its time limit. */
  get usedMs(): number {
    return this.#usage ? usedBy(this.#usage, this.#now(), cpuShare()) : 0
  }

  #now(): number {
    return awakeMs() - (this.link.pausedMs?.() ?? 0)
  }

  /** Never fails and always ends. An interruption stops the command. */
  exchange({ shell, command, timeoutMs, onOutput, onIdle }: Request): Effect.Effect<Reply> {
    return Effect.callback((resume) => {
      const [token, flushed] = [newMarker(), newMarker()]
      const reader = new ReplyReader(token, flushed, onOutput)
      let stopped: Reply["stopped"]
      let sampling = false
      let startedAt = 0
      let cancel = (): void => {}

      const after = (ms: number, action: () => void, share?: () => number): void => {
        cancel()
        cancel = fairTimer(ms, action, share)
      }
      const leave = (): void => {
        cancel()
        this.#listener = this.#usage = undefined
      }
      const finish = (): void => {
        const { usedMs } = this
        const elapsedMs = this.#usage ? awakeMs() - startedAt : 0
        leave()
        reader.end()
        if (reader.stage !== "flushed") this.alive = false
        const started = reader.stage !== "sent" || !this.link.output.readableEnded
        resume(Effect.succeed({ started, stopped, elapsedMs, usedMs, status: reader.status }))
      }
      // A supervisor that is only slow might still begin the command, so it is ended before that is ruled out.
      const abandon = (): void => {
        this.alive = false
        Effect.runFork(this.link.kill)
        after(PATIENCE_MS, finish)
      }
      const stop = (why: Reply["stopped"]): void => {
        stopped = why
        this.#send("stop")
        // A sandbox that loads the machine itself earns no patience by that.
        after(PATIENCE_MS, finish, reader.sample?.runnable === Infinity ? fullShare : cpuShare)
      }
      const watch = (): void => {
        const [left, elapsed] = [timeoutMs - this.usedMs, this.#now() - this.#usage!.startedAt]
        if (left < 1) return stop("time_limit")
        if (elapsed > STARVED.graceMs + STARVED.slowdown * timeoutMs) return stop("starved")
        if (!sampling) this.#send("sample")
        sampling = true
        after(Math.min(left, SAMPLE_MS.most, Math.max(SAMPLE_MS.least, elapsed / 20)), watch, fullShare)
      }
      // A command may have killed the relay that was carrying the marker.
      const awaitFlush = (waitedMs: number): void => {
        if (waitedMs >= PATIENCE_MS) return finish()
        if (waitedMs > 0) this.#send("flush", "", `${token} ${flushed}`)
        after(FLUSH_EVERY_MS, () => awaitFlush(waitedMs + FLUSH_EVERY_MS))
      }
      const data = (chunk: Buffer): void => {
        const before = reader.stage
        reader.push(chunk)
        const { stage, sample } = reader
        if (stage !== "sent" && !this.#usage) [startedAt, this.#usage] = [awakeMs(), startUsage(this.#now())]
        if (sample && sample !== this.#usage!.last) {
          this.#usage = sampled(this.#usage!, sample, this.#now(), cpuShare(), this.#cpus)
          sampling = false
          if (sample.runnable === 0) onIdle?.()
        }
        if (stage === before) return
        if (stage === "running") after(Math.min(timeoutMs, SAMPLE_MS.least), watch, fullShare)
        else if (stage === "ended") awaitFlush(0)
        else finish()
      }

      this.#listener = { data, close: finish }
      this.#hushed = false
      after(PATIENCE_MS + command.length / SLOWEST_BYTES_PER_MS, abandon)
      this.#send(shell, command, `${token} ${flushed}`)
      return Effect.sync(() => {
        leave()
        this.#send("stop")
      })
    })
  }

  /** Output between commands comes from a process that one of them left. */
  #hush(): void {
    if (!this.#hushed) this.#send("tidy")
    this.#hushed = true
  }

  #send(request: string, text = "", markers = ""): void {
    // Bash cannot hold a NUL, and drops it from a script too.
    const body = text.replaceAll("\0", "")
    this.link.input.write(`${request} ${Buffer.byteLength(body)} ${markers}`.padEnd(HEADER_BYTES) + body)
  }
}
