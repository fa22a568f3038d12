/** A stand-in for an inference engine, on loopback. Its model is a script that answers at once. */
import { once } from "node:events"
import { createServer } from "node:http"
import type { AddressInfo } from "node:net"
import { json } from "node:stream/consumers"
import type { Reply } from "#client"
import type { Step } from "./job.ts"
import { DONE } from "./players.ts"

type Said = Pick<Reply, "content" | "tool_calls">
type History = ReadonlyArray<Said & { readonly role: string }>

const CHARACTERS_PER_ID = 4

export const idsOf = ({ content, tool_calls }: Said): Array<number> => {
  const text = (content ?? "") + JSON.stringify(tool_calls?.map((call) => call.function.arguments) ?? [])
  const ids: Array<number> = []
  for (let at = 0; at < text.length; at += CHARACTERS_PER_ID) ids.push(text.charCodeAt(at))
  return ids
}

/** The next of the steps. After a wrong result it gives up, which the check of the episode's row then finds. */
export const sample = (steps: ReadonlyArray<Step>, messages: History) => {
  const turn = messages.filter(({ role }) => role === "assistant").length
  const isRight = (messages.at(-1)?.content ?? "").includes(steps[turn - 1]?.shows ?? "")
  const reply = isRight ? (steps[turn]?.reply ?? DONE) : { content: "That result is wrong." }
  const completion_ids = idsOf(reply)
  const prompt_ids = Array<number>().concat(...messages.map(idsOf))
  return { reply, tokens: { prompt_ids, completion_ids, logprobs: completion_ids.map(() => -0.5) } }
}

/** In the shape of vLLM's answer. */
const completion = ({ reply, tokens }: ReturnType<typeof sample>): object => ({
  prompt_token_ids: tokens.prompt_ids,
  choices: [
    {
      message: reply,
      finish_reason: "stop",
      token_ids: tokens.completion_ids,
      logprobs: { content: tokens.logprobs.map((logprob) => ({ logprob })) },
    },
  ],
})

export const startEngine = async (steps: ReadonlyArray<Step>): Promise<{ url: string; stop: () => void }> => {
  const server = createServer((request, response) => {
    const answer =
      request.method === "GET"
        ? Promise.resolve({ data: [{ id: "script" }] })
        : json(request).then((body) => completion(sample(steps, (body as { messages: History }).messages)))
    answer.then((body) => response.end(JSON.stringify(body))).catch(() => response.destroy())
  })
  await once(server.listen(0, "127.0.0.1"), "listening")
  const { port } = server.address() as AddressInfo
  return { url: `http://127.0.0.1:${port}`, stop: () => server.close().closeAllConnections() }
}
