import { execFile } from "node:child_process"
import { promisify } from "node:util"
import { expect, onTestFinished, test, vi } from "vitest"
import { packageFile } from "#protocol"
import { commandsOf } from "../src/bench/commands.ts"
import { idsOf } from "../src/bench/engine.ts"
import { playerOf } from "../src/bench/job.ts"
import { DONE } from "../src/bench/players.ts"
import { checkRows } from "../src/bench/rollouts.ts"
import { catStep, jobOn } from "../src/bench/work.ts"

const bench = (flags) =>
  promisify(execFile)(process.execPath, [packageFile("packages/cli/src/main.ts"), "bench", ...flags.split(" ")])

test("bench gives a figure for each work through each interface", async () => {
  const { figures } = JSON.parse((await bench("--backend memory --only episodes --scale 0.02 --json")).stdout)
  const worksOf = (name) => figures.filter((figure) => figure.interface === name).map(({ work }) => work)
  expect(worksOf("openenv")).toContain("graded ten-step episodes")
  expect(worksOf("typescript")).toEqual(expect.arrayContaining(worksOf("openenv")))
  expect(figures.filter(({ value }) => !(value > 0))).toEqual([])
})

test("bench times rollouts, rows and their export, whatever token the user's servers take", async () => {
  vi.stubEnv("TACKROOM_TOKEN", "another-servers-token")
  onTestFinished(() => void vi.unstubAllEnvs())
  const { figures } = JSON.parse((await bench("--backend memory --only rollouts --scale 0.02 --json")).stdout)
  expect(figures.filter(({ value }) => value > 0).map(({ work }) => work)).toEqual([
    "rows of 1 short episodes",
    "rollout of short episodes",
    "rows of 1 long episodes",
    "rollout of long episodes",
    "export of those 4, as parquet",
    "export of those 4, as chat",
  ])
})

test("a missing or wrong row gives no figure", () => {
  const script = { steps: [catStep], reward: 1 }
  const [first, last] = [idsOf(catStep.reply), idsOf(DONE)]
  const mask = [...first.map(() => 1), 0, ...last.map(() => 1)]
  const row = { completion_ids: [...first, 7, ...last], mask, reward: 1 }
  checkRows([row], 1, script)
  expect(() => checkRows([row], 2, script)).toThrow("a row each")
  expect(() => checkRows([{ ...row, mask: mask.map(() => 1) }], 1, script)).toThrow("mask")
  expect(() => checkRows([{ ...row, reward: 0 }], 1, script)).toThrow("reward 1")
})

test("a command that prints a wrong result gives no figure", async () => {
  const { time } = commandsOf(packageFile("packages/cli/src/main.ts"), new AbortController().signal)
  const sampling = time("space sample --count 2 --backend memory".split(" "), (...lines) => lines.length === 3)
  await expect(sampling).rejects.toThrow("gave a wrong result")
})

test("a wrong result or reward gives no figure", async () => {
  const player = (text, reward) =>
    playerOf(async () => ({ step: async () => text, finish: async () => reward, close: async () => {} }))
  const job = jobOn("small", { steps: [catStep], reward: 1, episodes: 3, atOnce: 2 })
  expect((await player("one line", 1)(job)).step).toHaveLength(3)
  await expect(player("No such file", 1)(job)).rejects.toThrow("should have shown")
  await expect(player("one line", null)(job)).rejects.toThrow("should have scored 1")
})
