/** The row `features`: commands and requests on a usual input, and on one ten times as large. */
import { execFile } from "node:child_process"
import { cpSync, readFileSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { promisify } from "node:util"
import { seeded } from "#harness-space"
import { packageFile } from "#protocol"
import { withServer } from "../../packages/cli/src/bench/context.ts"
import { typescriptPlayer } from "../../packages/cli/src/bench/players.ts"
import { jobOn, repeated, toolStep } from "../../packages/cli/src/bench/work.ts"
import { against, alternate, number } from "./compare.ts"
import { pythonClient } from "./peers/index.ts"

const python = packageFile(".toolchain/python/bin/python")
const range = (count) => Array.from({ length: count }, (_, at) => at)
const writeLines = (file, values) => writeFileSync(file, values.map((one) => `${JSON.stringify(one)}\n`).join(""))

/** `seconds` is given the size, which takes the place of the N in `work`. */
const bothSizes = async (work, size, seconds) => {
  const [usual, large] = [await seconds(size), await seconds(10 * size)]
  return {
    work: work.replace("N", number(size)),
    ours: `${number(usual)} s`,
    beside: `${number(10 * size)}: ${number(large)} s`,
    ratio: `${number(large / usual)}× the time`,
  }
}

/** A space with so many prompts, and as many sets of tool names. */
const spaceOf = (size) => {
  const prompt = Object.fromEntries(range(size).map((at) => [`p${at}`, { rules: `Keep rule ${at}.` }]))
  const tool_names = Object.fromEntries(range(size).map((at) => [`n${at}`, { names: { bash: `sh_${at}` } }]))
  const factors = { prompt: Object.keys(prompt), tool_names: Object.keys(tool_names) }
  return { factors, levels: { prompt, tool_names } }
}

/** A run with another's harnesses, and made-up rewards. Each task has five episodes, as under a budget. */
const enlarge = (run, to, size) => {
  const lines = readFileSync(join(run, "episodes.jsonl"), "utf8").trimEnd().split("\n")
  const random = seeded("features")
  const recordAt = (seed) => ({
    ...JSON.parse(random.pick(lines)),
    seed,
    task: `task-${Math.floor(seed / 5)}`,
    reward: random.int(0, 1),
  })
  cpSync(run, to, { recursive: true })
  writeLines(join(to, "episodes.jsonl"), range(size).map(recordAt))
}

const commandLines = async ({ commands, folder, scaled }) => {
  const path = (name, size) => join(folder, `features-${name}-${size}`)
  const time = (words, more, isRight) => commands.time([...words.split(" "), ...more.map(String)], isRight)
  const oracle = "--policy oracle --tasks starter --backend namespace"
  const graded = ({ splits }) => splits.train.graded + splits.heldout.graded
  const [budget, episodes] = [2 * scaled(15), scaled(10)]
  return [
    await bothSizes("`space show` of N levels in each of two factors", scaled(500), (size) => {
      const file = `${path("space", size)}.yaml`
      writeFileSync(file, JSON.stringify(spaceOf(size)))
      return time("space show --backend namespace --space", [file], ({ size: harnesses }) => harnesses === size ** 2)
    }),
    await bothSizes("`eval` of the oracle under `wide`, with a budget of N", budget, (size) =>
      time(
        `eval ${oracle} --budget ${size} --out`,
        [path("eval", size)],
        (report) => graded(report) === size && report.splits.train.mean === 1 && report.splits.heldout.mean === 1,
      ),
    ),
    await bothSizes("`report` on N episodes under `wide`", scaled(5000), (size) => {
      enlarge(path("eval", 10 * budget), path("report", size), size)
      return time("report", [path("report", size)], (report) => graded(report) === size)
    }),
    await bothSizes("`collect` of N demonstrations", episodes, (size) =>
      time(`collect ${oracle} --limit ${size} --out`, [path("collect", size)], ({ successes }) => successes === size),
    ),
    await bothSizes("`export --copies 2` of those N", episodes, (size) =>
      time(
        "export --format chat --copies 2 --out",
        [path("copies", size), path("collect", size)],
        ({ copies }) => copies === 2 * size,
      ),
    ),
    await bothSizes("`tasks validate` of N tasks", scaled(3), (size) => {
      const file = `${path("rows", size)}.jsonl`
      const rowAt = (at) => ({
        instruction: `Write ${at} to out.txt.`,
        test: `grep -qx ${at} out.txt`,
        solution: `echo ${at} > out.txt`,
      })
      writeLines(file, range(size).map(rowAt))
      return time("tasks import --out", [path("tasks", size), file]).then(() =>
        time(
          "tasks validate --backend namespace --tasks",
          [path("tasks", size), "--verdicts", path("verdicts", size)],
          ({ counts }) => counts.sound === size,
        ),
      )
    }),
  ]
}

const pythonPlan = `import sys, time, tackroom
with tackroom.Client(sys.argv[1]) as client:
    start = time.perf_counter()
    tickets = client.plan(int(sys.argv[2]), groups=int(sys.argv[3]), size=8)
    print(time.perf_counter() - start, len(tickets))`

const requestLines = async (bench, { client, url }) => {
  let step = 0
  const plans = {
    Node: async (groups) => {
      const start = performance.now()
      const { length } = await client.plan({ step: step++, groups, size: 8 })
      return [(performance.now() - start) / 1000, length]
    },
    Python: async (groups) => {
      const { stdout } = await promisify(execFile)(python, ["-c", pythonPlan, url, `${step++}`, `${groups}`])
      return stdout.split(" ").map(Number)
    },
  }
  const players = { Node: typescriptPlayer(client), Python: pythonClient(bench, "tackroom", url) }
  const add = toolStep("add", { amount: 1 }, "The total is")
  // The levels that leave a scripted call as it is.
  const harness = { prompt: "generated", observation: "generated", notices: "generated" }
  const generated = { ...jobOn("count").reset, harness }
  const lines = []
  for (const [name, play] of Object.entries(players)) {
    const plan = async (size) => {
      const [seconds, tickets] = await plans[name](size)
      if (tickets !== size) throw new Error(`A plan of ${size} groups had ${tickets}`)
      return seconds
    }
    const seconds = async (reset, steps, episodes, stepsOnly) =>
      (await play({ reset, steps: repeated(add, steps), episodes, atOnce: 32, stepsOnly, reward: steps })).seconds
    await plan(64)
    await seconds(generated, 20, 64)
    lines.push(
      await bothSizes(`An \`adaptive\` plan of N groups, from ${name}`, 64, plan),
      await bothSizes(`N graded episodes under generators, from ${name}`, bench.scaled(100), (size) =>
        seconds(generated, 3, size),
      ),
      await bothSizes(`32 such episodes of N steps, from ${name}`, bench.scaled(50), (size) =>
        seconds(generated, size, 32, true),
      ),
    )
    const each = (reset) => async () => (1e6 * (await seconds(reset, 50, 32, true))) / (50 * 32)
    const { ours, base } = await alternate(bench.scaled(5), { ours: each(generated), base: each(jobOn("count").reset) })
    const line = against(`A step under generators, from ${name}`, "µs", ours, "the base harness", base)
    lines.push({ ...line, ratio: `${number(ours / base)}× the time`, target: "at most 1.2×", met: ours <= 1.2 * base })
  }
  return lines
}

export const features = async (bench) => {
  const counter = packageFile("test/bench/peers/counter.py")
  const flags = ["--space", "wide", "--sampler", "adaptive", "--tasks", counter, "--python", python]
  return [
    ...(await commandLines(bench)),
    ...(await withServer(bench, "namespace", flags, (server) => requestLines(bench, server))),
  ]
}
