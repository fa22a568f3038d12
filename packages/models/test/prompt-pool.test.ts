import { Effect, Exit, Result, Scope } from "effect"
import * as fc from "fast-check"
import { rmSync } from "node:fs"
import { expect, onTestFinished, test } from "vitest"
import { chatOf, loadTokenizer, openPromptPool } from "#models"
import { startEngine } from "../../../test/world.ts"
import { cached } from "../src/encoding/word-cache.ts"
import { head, says, tools, withTools } from "./conversations.ts"
import { reasoningTemplate, sampled, textOf, tinyFolder, tinyTokenizer, written } from "./tiny-tokenizer.ts"

const long = "ab <|close|> é漢\n".repeat(4000)

/** Every thread that starts during the test. */
const watchThreads = () => {
  const threads = []
  const note = (thread) => threads.push(thread)
  process.on("worker", note)
  onTestFinished(() => void process.off("worker", note))
  return threads
}

const pooled = async (tokenizer, most, variables) => {
  const scope = Scope.makeUnsafe()
  const close = () => Effect.runPromise(Scope.close(scope, Exit.void))
  onTestFinished(close)
  const pool = await Effect.runPromise(Scope.provide(openPromptPool(most), scope))
  return { chat: Result.getOrThrow(pool(tokenizer, variables)), close }
}

test("a thread gives the ids that are made in place, with the template's variables, after the folder has gone", async () => {
  const folder = tinyFolder(`{{ greeting }}${reasoningTemplate}`)
  const tokenizer = await Effect.runPromise(loadTokenizer(folder))
  rmSync(`${folder}/tokenizer.json`)
  const threads = watchThreads()
  const { chat } = await pooled(tokenizer, 2, { greeting: "Hello" })
  const inPlace = Result.getOrThrow(chatOf(tokenizer, { greeting: "Hello" }))

  const messages = [head[0], says("user", long, "task")]
  const checks = withTools(true).flatMap((step) => {
    const at = messages.length
    const request = { messages: [...(messages.push(...step), messages)], tools }
    const ids = sampled("ab<|close|>")
    return [
      [chat.prompt(request.messages, tools), inPlace.prompt(request.messages, tools)],
      [chat.after(request, at, ids), inPlace.after(request, at, ids)],
    ]
  })
  const made = await Promise.all(checks.map(([effect]) => Effect.runPromise(effect)))
  expect(made.map(String)).toEqual(checks.map(([, ids]) => String(ids)))
  expect(textOf(made[0])).toMatch(/^Hello/)
  expect(threads).toHaveLength(1)
})

test("threads are started only for a backlog, up to the most, and end with the pool", async () => {
  const threads = watchThreads()
  const { chat, close } = await pooled(await tinyTokenizer(), 2)
  const prompt = (text) => Effect.runPromise(chat.prompt([says("user", text, "task")], []))
  await prompt("short")
  expect(threads).toHaveLength(0)
  for (let round = 0; round < 3; round++) await prompt(long)
  expect(threads).toHaveLength(1)
  for (let round = 0; round < 4; round++) await Promise.all(Array.from({ length: 12 }, () => prompt(long)))
  expect(threads).toHaveLength(2)
  await close()
  expect(threads.map(({ threadId }) => threadId)).toEqual([-1, -1])
})

test("what the template refuses on a thread is refused in the same words", async () => {
  const picky = `{% if messages[-1].content | length > 9999 %}{{ raise_exception("Too long") }}{% endif %}`
  const tokenizer = await tinyTokenizer(picky + reasoningTemplate)
  for (const most of [0, 1]) {
    const { chat } = await pooled(tokenizer, most)
    expect(await Effect.runPromise(Effect.flip(chat.prompt([says("user", long, "task")], [])))).toBe("Too long")
  }
})

test("a thread that ends during a step costs the episode nothing", async () => {
  const threads = watchThreads()
  const { request, world } = await startEngine()
  world.tokenizer = await tinyTokenizer()
  const { episode } = await request("reset", { harness: "base", ids: true })
  const say = (at, text) =>
    request("step", { episode, call: at, tokens: { completion_ids: sampled(`${text}<|close|>`) } })
  const earlier = threads.length
  for (const thread of threads) await thread.terminate()
  process.once("worker", (thread) => void thread.terminate())

  const { observation } = await say(
    0,
    "ab ".repeat(12_000) + written("write_file", { path: "answer.txt", content: "42" }),
  )
  expect(threads.length).toBe(earlier + 2)
  expect(textOf(observation.prompt_ids)).toMatch(/<\/tool_response><\|close\|>\n<\|open\|>assistant\n$/)
  expect(await say(1, "Done.")).toMatchObject({ reward: 1, terminated: true })
})

test("the cache of words gives each word its own ids, also as it fills and starts anew", async () => {
  const encode = (word) => [...Buffer.from(word, "utf16le")]
  const word = fc.oneof(
    fc.string({ unit: fc.constantFrom("a", "b", "\0", "\x01", "漢"), maxLength: 4 }),
    fc.string({ maxLength: 300, size: "max" }),
  )
  await fc.assert(
    fc.property(fc.array(word, { maxLength: 300, size: "max" }), (words) => {
      const [append, ids] = [cached(encode, 128), []]
      for (const one of words) append(one, ids)
      expect(String(ids)).toBe(String(words.flatMap(encode)))
    }),
    { seed: 1, numRuns: 50 },
  )
})

test("a count is exact for ordinary text, and takes a long word in pieces", async () => {
  const { count } = await tinyTokenizer()
  expect(count("ab ".repeat(1000))).toBe(2000)
  expect(count(`b${"ab".repeat(255)}`)).toBe(256 + 1)
})
