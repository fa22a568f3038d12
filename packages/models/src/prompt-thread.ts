/** One thread that makes prompts, as the server's own thread sees it. */
import { extname } from "node:path"
import { Worker } from "node:worker_threads"
import type { PromptJob } from "./prompt-job.ts"
import type { Pretrained } from "./tokenizer.ts"

export type Start = Omit<Pretrained, "codec">
export interface Answer {
  readonly ids?: Uint32Array | undefined
  readonly flaw?: string
}

/** It is given undefined if the thread ended first. */
type Listener = (answer: Answer | undefined) => void

const WORKER = new URL(`./prompt.worker${extname(import.meta.url)}`, import.meta.url)

export class PromptThread {
  /** It takes jobs before that, and they wait. */
  isReady = false
  /** The sizes of the jobs that it has not answered. */
  backlog = 0
  readonly #worker: Worker
  readonly #unsent: Array<PromptJob> = []
  readonly #waiting: Array<{ readonly size: number; readonly listener: Listener }> = []

  constructor({ file, template, namedTokens, eosIds }: Pretrained, onEnd: (cause: unknown) => void) {
    const start: Start = { file, template, namedTokens, eosIds }
    let cause: unknown
    this.#worker = new Worker(WORKER, { workerData: start })
      .once("message", () => {
        this.isReady = true
        this.#worker.on("message", (answer: Answer) => {
          const { size, listener } = this.#waiting.shift()!
          this.backlog -= size
          listener(answer)
        })
      })
      .on("error", (error: unknown) => (cause = error))
      .on("exit", () => {
        onEnd(cause)
        for (const { listener } of this.#waiting.splice(0)) listener(undefined)
      })
  }

  send(job: PromptJob, size: number, listener: Listener): void {
    // The jobs of one turn of the event loop leave together, so that the thread is woken once.
    if (this.#unsent.push(job) === 1) setImmediate(() => this.#worker.postMessage(this.#unsent.splice(0)))
    this.#waiting.push({ size, listener })
    this.backlog += size
  }

  stop(): Promise<unknown> {
    return this.#worker.terminate()
  }
}
