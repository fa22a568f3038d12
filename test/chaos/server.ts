/** The `serve` command, with one task whose reward shows which steps ran, and how often. */
import * as NodeRuntime from "@effect/platform-node/NodeRuntime"
import * as NodeServices from "@effect/platform-node/NodeServices"
import { Effect } from "effect"
import { Command } from "effect/cli"
import { limits } from "#protocol"
import { serveCommandWith } from "../../packages/cli/src/commands/serve.ts"
import { logging } from "../../packages/cli/src/logging.ts"
import { loadWorld } from "../../packages/cli/src/world.ts"

// This table then fills during the warm-up. At its real size it would fill for the whole run, and look like a leak.
limits.scorableEpisodes = 5000

/** Each line has a number and an answer. The reward is the numbers' sum, and negative unless every answer is 42. */
const rewardOf = (bytes) => {
  const lines = Array.from(
    Buffer.from(bytes)
      .toString()
      .matchAll(/^(\d+) (\d+)$/gm),
  )
  const sum = lines.reduce((total, [, number]) => total + +number, 0)
  return lines.every(([, , answer]) => answer === "42") ? sum : -sum
}

const task = {
  instruction: "Add numbers to sum.txt, each with the answer.",
  timeLimitMs: 600_000,
  sandbox: { workdir: "/app", files: [{ path: "sum.txt", content: "" }] },
  grade: (sandbox) =>
    sandbox.inspect().pipe(
      Effect.flatMap((shell) => shell.read("sum.txt", 1000)),
      Effect.map((bytes) => ({ reward: rewardOf(bytes) })),
      Effect.catchTag("FileError", ({ message }) => Effect.succeed({ reward: -1, detail: message })),
      Effect.scoped,
    ),
}
const tasks = [{ id: "sum", needs: { capabilities: [], shell: true }, open: () => Effect.succeed(task) }]
const suite = { name: "sum", digest: "0", divided: false, train: tasks, test: tasks, refused: [] }

process.on("SIGUSR2", () => {
  // A plain collection keeps the freed pages, and resident memory then rises and falls with V8's own policy.
  globalThis.gc({ type: "major", execution: "sync", flavor: "last-resort" })
  console.log(JSON.stringify(process.memoryUsage()))
})

serveCommandWith((flags) => Effect.map(loadWorld(flags), (world) => ({ ...world, suite }))).pipe(
  Command.run({ version: "0" }),
  Effect.provide([NodeServices.layer, logging]),
  NodeRuntime.runMain,
)
