/** A thread that makes prompts. It says when it is ready, and then answers each job in turn. */
import { Result } from "effect"
import { parentPort, workerData } from "node:worker_threads"
import { chatOf } from "./chat.ts"
import { codecOf } from "./encoding/codec.ts"
import { type PromptJob, runJob } from "./prompt-job.ts"
import type { Answer, Start } from "./prompt-thread.ts"

const start = workerData as Start
const tokenizer = { name: "", pretrained: { ...start, codec: await codecOf(start.file) } }
const send = (answer: Answer): void => parentPort!.postMessage(answer)

parentPort!.on("message", (jobs: ReadonlyArray<PromptJob>) => {
  for (const job of jobs) {
    const made = runJob(Result.getOrThrow(chatOf(tokenizer, job.variables)), job)
    send(Result.isFailure(made) ? { flaw: made.failure } : { ids: made.success && new Uint32Array(made.success) })
  }
})
send({})
