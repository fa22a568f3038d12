/**
 * The server's handle on one worker. It is a process, not a thread: a thread that passes its heap limit with one large
 * allocation takes the whole of Node down with it.
 */
import { type ChildProcess, fork } from "node:child_process"
import { extname } from "node:path"
import type { Disk } from "./disk.ts"
import { type Command, type Job, type Outcome, type Report, TIMED_OUT } from "./messages.ts"
import { detached, type Journal } from "./tree.ts"

export interface Task {
  readonly diskId: number
  readonly disk: Disk
  readonly command: Command
  readonly done: (output: string, outcome: Outcome) => void
  /** For what the command cannot have caused. */
  readonly failed: (reason: string) => void
}

export interface WorkerEvents {
  readonly ready: () => void
  readonly idle: () => void
  /** With a reason if it never became ready. */
  readonly gone: (startFailure: string | undefined) => void
}

const HEAP_MB = 1024
/** How long past its time limit a command may take to stop by itself, before its worker is killed. */
const KILL_GRACE_MS = 1000
const MAX_REPLICA_BYTES = 128 * 2 ** 20
const KILLED = { exitCode: 137, timedOut: false }

export class Worker {
  readonly #process: ChildProcess
  readonly #events: WorkerEvents
  /** The disks that the worker has replicas of, least recently used first. */
  readonly #replicas = new Map<number, { readonly journal: Journal; readonly bytes: number }>()
  #replicaBytes = 0
  #forgotten: Array<number> = []
  #running: { readonly task: Task; readonly timer: NodeJS.Timeout; output: string } | undefined
  #phase: "starting" | "ready" | "gone" = "starting"
  /** When it last began or ended a task. */
  since = performance.now()

  constructor(events: WorkerEvents) {
    this.#events = events
    this.#process = fork(new URL(`./shell.worker${extname(import.meta.url)}`, import.meta.url), {
      execArgv: [`--max-old-space-size=${HEAP_MB}`, "--disallow-code-generation-from-strings"],
      env: { LD_LIBRARY_PATH: process.env.LD_LIBRARY_PATH, TZ: "UTC" },
      serialization: "advanced",
      stdio: ["ignore", "ignore", "pipe", "ipc"],
      // Out of the terminal's process group, or Ctrl-C would look like a command that crashed.
      detached: true,
    })
    let log = ""
    this.#process.stderr?.on("data", (chunk: Buffer) => (log = (log + chunk.toString()).slice(-2000)))
    this.#process.on("message", (message: Report | "ready") => this.#receive(message))
    this.#process.on("error", (error) => this.#end(KILLED, error.message))
    this.#process.on("close", () => this.#end(KILLED, log))
  }

  get task(): Task | undefined {
    return this.#running?.task
  }

  get idle(): boolean {
    return this.#phase === "ready" && this.#running === undefined
  }

  holds(diskId: number): boolean {
    return this.#replicas.has(diskId)
  }

  /** The time limit starts here, so waiting for a worker is never charged to a command. */
  start(task: Task): void {
    const { diskId, disk, command } = task
    const journal = this.#replicas.get(diskId)?.journal ?? disk.tree.journal()
    this.#remember(diskId, journal, disk.tree.bytes)
    // A result that is waiting to be read gets its turn before the kill.
    const kill = () => setImmediate(() => this.task === task && this.#end(TIMED_OUT))
    this.#running = { task, timer: setTimeout(kill, command.timeoutMs + KILL_GRACE_MS), output: "" }
    this.since = performance.now()
    const job: Job = { command, diskId, maxDiskBytes: disk.maxBytes, changes: journal.take(), forget: this.#forgotten }
    this.#forgotten = []
    this.#process.send(job)
  }

  forget(diskId: number): void {
    const replica = this.#replicas.get(diskId)
    if (replica === undefined) return
    replica.journal.close()
    this.#replicaBytes -= replica.bytes
    this.#replicas.delete(diskId)
    this.#forgotten.push(diskId)
  }

  kill(): void {
    this.#end(KILLED, "It was stopped")
  }

  #remember(diskId: number, journal: Journal, bytes: number): void {
    this.#replicaBytes += bytes - (this.#replicas.get(diskId)?.bytes ?? 0)
    this.#replicas.delete(diskId)
    this.#replicas.set(diskId, { journal, bytes })
    for (const oldest of this.#replicas.keys()) {
      if (this.#replicaBytes <= MAX_REPLICA_BYTES || oldest === diskId) break
      this.forget(oldest)
    }
  }

  #receive(message: Report | "ready"): void {
    if (this.#phase === "gone") return
    if (message === "ready") {
      this.#phase = "ready"
      this.#events.ready()
    } else if (this.#running !== undefined) {
      const { diskId, disk } = this.#running.task
      disk.tree.apply(detached(message.changes))
      // The worker made these changes, so it need not be told of them.
      const journal = this.#replicas.get(diskId)?.journal
      journal?.take()
      if (journal !== undefined) this.#remember(diskId, journal, disk.tree.bytes)
      this.#running.output = message.output
      if (message.outcome === undefined) return
      this.#finish(message.outcome)
    }
    this.since = performance.now()
    this.#events.idle()
  }

  #finish(outcome: Outcome, note = ""): void {
    const running = this.#running
    if (running === undefined) return
    this.#running = undefined
    clearTimeout(running.timer)
    running.task.done(running.output + note, outcome)
  }

  #end(ending: Omit<Outcome, "state">, reason = ""): void {
    if (this.#phase === "gone") return
    const startFailure = this.#phase === "starting" ? reason : undefined
    this.#phase = "gone"
    this.#process.kill("SIGKILL")
    for (const diskId of this.#replicas.keys()) this.forget(diskId)
    const note = reason.includes("out of memory") ? "bash: out of memory\n" : "Killed\n"
    this.#finish({ ...ending, state: this.task?.command.state ?? "" }, ending.timedOut ? "" : note)
    this.#events.gone(startFailure)
  }
}
