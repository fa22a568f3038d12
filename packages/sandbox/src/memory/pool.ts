/** Hands commands to workers, one each, and starts more while slow commands hold the ones there are. */
import { availableParallelism } from "node:os"
import { type Task, Worker } from "./worker.ts"

const CORES = availableParallelism()
/** Workers kept free of slow commands while there is a queue. One core is left to the server. */
const QUICK_WORKERS = Math.max(1, Math.min(8, CORES - 1))
const MAX_WORKERS = Math.max(32, 2 * CORES)
/** While there is a core for another worker, a command is slow after this long. */
const SLOW_MS = 100
/** A spare worker that has been idle this long is stopped. */
const IDLE_MS = 30_000

export class Pool {
  readonly #workers = new Set<Worker>()
  readonly #queue = new Set<Task>()
  readonly #sweeper = setInterval(() => this.#stopSpareWorkers(), IDLE_MS).unref()
  /**
   * How long the latest worker took to start. Once each core has a worker, a command is slow only after this long too.
   * No fixed time would do: on a busy machine every command would pass it, and each new worker would make it busier.
   */
  #startMs = 0
  #recheck: NodeJS.Timeout | undefined
  #closed = false

  submit(task: Task): void {
    if (this.#closed) return task.failed("The backend is closed")
    this.#queue.add(task)
    this.#dispatch()
  }

  cancel(task: Task): void {
    this.#queue.delete(task)
    for (const worker of this.#workers) if (worker.task === task) worker.kill()
  }

  forget(diskId: number): void {
    for (const worker of this.#workers) worker.forget(diskId)
  }

  close(): void {
    this.#closed = true
    clearInterval(this.#sweeper)
    clearTimeout(this.#recheck)
    this.#failQueue("The backend is closed")
    for (const worker of this.#workers) {
      worker.task?.failed("The backend is closed")
      worker.kill()
    }
  }

  #failQueue(reason: string): void {
    const waiting = [...this.#queue]
    this.#queue.clear()
    for (const task of waiting) task.failed(reason)
  }

  #dispatch(): void {
    for (const task of this.#queue) {
      const idle = [...this.#workers].filter((worker) => worker.idle)
      const worker = idle.find((each) => each.holds(task.diskId)) ?? idle[0]
      if (worker === undefined) return this.#growIfHeldUp()
      this.#queue.delete(task)
      worker.start(task)
    }
  }

  /** Timers fire before messages are read, so after a pause of the server's own a finished command would look slow. */
  #growIfHeldUp(): void {
    this.#keepQuickWorkers(-Infinity)
    this.#recheck ??= setTimeout(() => {
      const now = performance.now()
      setImmediate(() => {
        this.#recheck = undefined
        this.#keepQuickWorkers(now - Math.max(SLOW_MS, this.#workers.size < CORES ? 0 : this.#startMs))
        this.#dispatch()
      })
    }, SLOW_MS / 4)
  }

  /** A command that began before `slowSince` holds its worker up. */
  #keepQuickWorkers(slowSince: number): void {
    const quick = [...this.#workers].filter(({ task, since }) => task === undefined || since > slowSince)
    if (quick.length < Math.min(QUICK_WORKERS, this.#queue.size) && this.#workers.size < MAX_WORKERS) this.#add()
  }

  #add(): void {
    const addedAt = performance.now()
    const worker: Worker = new Worker({
      ready: () => (this.#startMs = performance.now() - addedAt),
      idle: () => this.#dispatch(),
      gone: (startFailure) => {
        this.#workers.delete(worker)
        if (startFailure === undefined) this.#dispatch()
        else if (this.#workers.size === 0) this.#failQueue(`The in-memory shell could not start. ${startFailure}`)
      },
    })
    this.#workers.add(worker)
  }

  #stopSpareWorkers(): void {
    for (const worker of [...this.#workers].slice(QUICK_WORKERS)) {
      if (worker.idle && performance.now() - worker.since > IDLE_MS) worker.kill()
    }
  }
}
