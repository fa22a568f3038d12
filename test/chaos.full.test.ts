import { spawn, spawnSync } from "node:child_process"
import { once } from "node:events"
import { existsSync, readFileSync } from "node:fs"
import { join } from "node:path"
import { text } from "node:stream/consumers"
import { expect, onTestFinished, test, vi } from "vitest"
import { seeded } from "#harness-space"
import { scratch } from "../packages/runs/test/fixtures.ts"
import { tokenizerFolder } from "./chaos/ids.ts"
import { kinds } from "./chaos/scenario.ts"
import { has } from "./needs.ts"

const start = (program, ...args) => {
  const child = spawn(program, args)
  onTestFinished(() => child.kill())
  const ended = Promise.all([text(child.stdout), text(child.stderr), once(child, "close")])
  return { child, ended: ended.then(([out, errors, [code]]) => ({ out, errors, code })) }
}

const canEnclose = process.getuid() === 0 && !spawnSync("dockerd", ["--version"]).error

const canSoak =
  has("root and Docker (sh infra/setup/docker)", canEnclose) &&
  has("a tokenizer (sh infra/setup/python-env)", existsSync(tokenizerFolder))

test.runIf(canSoak)(
  "under one of each fault no reward is wrong, no step runs twice, live episodes come back, and nothing is left",
  async () => {
    // Under this seed the long stall comes early, and the disk fills just after a kill.
    const { out, errors, code } = await start("infra/with-docker", process.execPath, "test/soak.ts", "1", "3").ended
    expect(code, out + errors).toBe(0)
    const report = JSON.parse(out)
    expect(Object.values(report.struck)).toEqual(Array(10).fill(1))
    expect(Object.keys(report.started).toSorted()).toEqual(["docker", "memory", "namespace"])
    expect(report.graded.namespace).toBeGreaterThan(report.started.namespace / 2)
    expect(Math.min(report.right, report.wrong, report.withIds)).toBeGreaterThan(0)
  },
)

test.runIf(has("root and bubblewrap", process.getuid() === 0 && !spawnSync("bwrap", ["--version"]).error))(
  "under load, flaky graders, a full disk and lost processes, each episode gets the reward that it earned",
  async () => {
    const { out, errors } = await start(process.execPath, "test/reward-chaos.ts", "500", "1").ended
    expect(out, errors).not.toBe("")
    const { struck, rewards, episodes, wrong, ungraded, unstored, left } = JSON.parse(out)
    expect({ wrong, unstored, left }).toEqual({ wrong: [], unstored: 0, left: [] })
    // Whether a writer outruns the monitor is a matter of timing. The episodes that then meet a full disk get no reward.
    expect(ungraded.filter(({ detail }) => !/disk/.test(detail))).toEqual([])
    expect(ungraded.length).toBeLessThan(episodes / 4)
    expect(Object.values(struck).filter((times) => times > 0)).toHaveLength(5)
    expect(Object.keys(rewards)).toEqual(expect.arrayContaining(Object.keys(kinds)))
  },
)

test("an evaluation that is killed again and again grades each episode once, and keeps each that it had", async () => {
  const dir = scratch()
  const file = join(dir, "episodes.jsonl")
  const lines = () => (existsSync(file) ? readFileSync(file, "utf8").split("\n").slice(0, -1) : [])
  const flags = [
    "--policy",
    "oracle",
    "--space",
    "paper",
    "--backend",
    "memory",
    "--limit",
    "4",
    "--out",
    dir,
    "--json",
  ]
  const evaluate = () => start(process.execPath, "packages/cli/src/main.ts", "eval", ...flags)
  const random = seeded("kills")
  let kept = []
  for (let kills = 0; kills < 3; kills++) {
    const { child, ended } = evaluate()
    const target = kept.length + random.int(1, 8)
    await vi.waitFor(() => expect(lines().length).toBeGreaterThanOrEqual(target), { timeout: 120_000, interval: 2 })
    child.kill("SIGKILL")
    expect((await ended).code).toBeNull()
    expect(lines().slice(0, kept.length)).toEqual(kept)
    kept = lines()
  }
  const { out, code } = await evaluate().ended
  expect(code).toBe(0)
  expect(lines().slice(0, kept.length)).toEqual(kept)
  const slots = lines().map((line) => {
    const { task, harness, split, seed } = JSON.parse(line)
    return `${task} ${harness.id} ${split} ${seed}`
  })
  expect(new Set(slots).size).toBe(slots.length)
  for (const split of Object.values(JSON.parse(out).splits)) expect(split).toMatchObject({ mean: 1, nulls: 0 })
})
