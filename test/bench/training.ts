/** A step as a trainer makes it: ids in and out, a command in a sandbox, and 8 KB of source code back. */
import { Effect } from "effect"
import { globSync, readdirSync, readFileSync } from "node:fs"
import { join } from "node:path"
import { loadTokenizer } from "#models"
import { packageFile } from "#protocol"
import { withServer } from "../../packages/cli/src/bench/context.ts"
import { episodesPerSecond, inParallel, playerOf, stepsPerSecond, timed } from "../../packages/cli/src/bench/job.ts"
import { bashStep, jobOn, writeFiles } from "../../packages/cli/src/bench/work.ts"
import { against, alternate, number } from "./compare.ts"
import { openEnvServer, pythonClient, tokenizersSeconds } from "./peers/index.ts"

const TOKENIZER = packageFile(".toolchain/models/granite-4.0-350m-tokenizer")
const [SIZE, STEPS] = [8000, 10]

/** Python's standard library, which a sandbox on the host's system can read too, as slices that do not overlap. */
const slices = globSync("/usr/lib/python3.*/**/*.py")
  .toSorted()
  .flatMap((file) => {
    const bytes = readFileSync(file)
    const count = bytes.every((byte) => byte < 128) ? Math.floor(bytes.length / SIZE) : 0
    return Array.from({ length: count }, (_, at) => ({
      text: bytes.toString("utf8", at * SIZE, (at + 1) * SIZE),
      step: bashStep(`dd if=${file} bs=${SIZE} skip=${at} count=1 status=none`, ""),
    }))
  })

/** Of the server's own thread, and of all its threads. */
const cpuMs = (pid) => {
  const of = (thread) => Number(readFileSync(`/proc/${pid}/task/${thread}/schedstat`, "utf8").split(" ")[0]) / 1e6
  return [of(pid), readdirSync(`/proc/${pid}/task`).reduce((sum, thread) => sum + of(thread), 0)]
}

/** The longest that `/health` goes unanswered during the work. */
const longestStall = async (url, work) => {
  const times = []
  const ask = () => timed(times, () => fetch(new URL("/health", url.replace("ws", "http"))).then((one) => one.text()))
  await ask()
  times.length = 0
  let isDone = false
  const done = work().finally(() => (isDone = true))
  while (!isDone) await ask()
  await done
  return Math.max(...times)
}

export const training = async (bench) => {
  const { codec, eosIds } = (await Effect.runPromise(loadTokenizer(TOKENIZER))).pretrained
  const tokensOf = (text) => {
    const completion_ids = [...codec.encode(text), eosIds[0]]
    return { tokens: { completion_ids, logprobs: completion_ids.map(() => -0.25) } }
  }
  const written = ({ tool_calls: [{ function: call }] }) =>
    tokensOf(`Next.<tool_call>\n{"name": "${call.name}", "arguments": ${call.arguments}}\n</tool_call>`)

  return withServer(bench, "namespace", ["--tasks", bench.tasks, "--tokenizer", TOKENIZER], async (server) => {
    const reset = { ...jobOn("small").reset, ids: true }
    const play = playerOf(async () => {
      const episode = await server.client.reset(reset)
      const step = async (reply) => {
        const before = episode.observation.prompt_ids.length
        const { messages, prompt_ids } = (await episode.step(written(reply))).observation
        if (prompt_ids.length < before + SIZE / 50)
          throw new Error(`A step lacks its output: ${messages.at(-1).content}`)
        return messages.at(-1).content
      }
      return { step, close: () => episode.close() }
    })
    const readEach = (some) =>
      inParallel(Math.floor(some.length / STEPS), 16, (at) =>
        play(jobOn("small", { steps: some.slice(at * STEPS, (at + 1) * STEPS).map(({ step }) => step) })),
      )

    // No side has met the text that it is timed on. The resets are counted too.
    const half = Math.floor(slices.length / 2 / STEPS) * STEPS
    const [warmUp, fresh] = [slices.slice(0, half), slices.slice(half, 2 * half)]
    for (let round = 0; round < 4; round++) await readEach(warmUp)
    const start = cpuMs(server.pid)
    await readEach(fresh)
    const [ours, inAll] = cpuMs(server.pid).map((ms, at) => (ms - start[at]) / half)
    writeFiles(join(bench.folder, "slices"), { ...slices.map(({ text }) => text) })
    const files = slices.slice(0, 2 * half).map((_, at) => join(bench.folder, "slices", String(at)))
    const file = join(TOKENIZER, "tokenizer.json")
    const theirs = (1000 * (await tokenizersSeconds(file, files.slice(0, half), files.slice(half)))) / half

    const job = (round) =>
      jobOn("small", {
        steps: fresh.slice(round * STEPS, (round + 1) * STEPS).map(({ step }) => step),
        episodes: 64,
        atOnce: 64,
        stepsOnly: true,
      })
    const rate =
      (player, round = 0) =>
      async () =>
        stepsPerSecond(await player(job(round++)))
    const peers = await Promise.all([1, 2].map((workers) => openEnvServer(bench, workers)))
    const rates = await alternate(bench.scaled(5), {
      ...peers.map((url) => rate(pythonClient(bench, "openenv-ids", url, file))),
      ours: rate(play),
    })

    // A reply that ends the episode, and one that was cut off, which is counted for the window and stays in the history.
    const { tokens: whole } = tokensOf("\n".repeat(2 ** 20))
    const stalls = []
    for (const tokens of [whole, { completion_ids: whole.completion_ids.slice(0, -1) }]) {
      const flood = await server.client.reset(reset)
      stalls.push(await longestStall(server.url, () => flood.step({ tokens })))
      await flood.close()
    }
    const stall = Math.max(...stalls)
    return [
      against(
        "A step with ids and 8 KB of new source code, of the server's thread",
        "ms",
        ours,
        "`tokenizers` on the text alone",
        theirs,
        2,
      ),
      against("The same, of all its threads", "ms", inAll, "`tokenizers` on the text alone", theirs, 2),
      against(
        "Such steps, 64 episodes at once",
        "/s",
        rates.ours,
        "OpenEnv with no sandbox, and `tokenizers`",
        Math.max(rates[0], rates[1]),
        2,
      ),
      {
        work: "The longest wait for `/health`, during a reply of 1 MB of newlines",
        ours: `${number(stall)} ms`,
        target: "50 ms",
        met: stall <= 50,
      },
    ]
  })
}

/** Work that is mostly tokenizing: each reset has a prompt of its own, and no sandbox. */
export const threads = async (bench) => {
  const rows = Array.from({ length: Math.floor(slices.length / 12) }, (_, at) => {
    const code = slices.slice(12 * at, 12 * at + 12).map(({ text }) => text)
    return JSON.stringify({ id: `code-${at}`, question: `How many classes are here?\n${code.join("")}`, answer: "1" })
  })
  writeFiles(bench.folder, { "long.jsonl": rows.join("\n") })
  const flags = ["--tasks", join(bench.folder, "long.jsonl"), "--tokenizer", TOKENIZER]
  const rateOn = ({ client }) => {
    const play = playerOf(async ({ seed }) => {
      const episode = await client.reset({ task: `code-${seed % rows.length}`, harness: "base", ids: true })
      if (episode.observation.prompt_ids.length < 12 * (SIZE / 50)) throw new Error("A prompt lacks its code.")
      return episode
    })
    return async () => episodesPerSecond(await play({ steps: [], episodes: bench.scaled(600), atOnce: 32 }))
  }
  return withServer(bench, "memory", [...flags, "--threads", "0"], (alone) =>
    withServer(bench, "memory", flags, async (pooled) => {
      const rates = await alternate(5, { alone: rateOn(alone), pooled: rateOn(pooled) }, 2)
      return [
        against("Resets with ids and a prompt of 96 KB, 32 at once", "/s", rates.pooled, "`--threads 0`", rates.alone),
      ]
    }),
  )
}
