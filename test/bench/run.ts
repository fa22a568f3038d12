/**
 * The rows of docs/performance.md, on the runner of `tackroom bench`. They need the peers, so they do not ship.
 * Usage: infra/with-docker node test/bench/run.ts [--scale SHARE] [ROW... | machine | all]
 */
import * as NodeFileSystem from "@effect/platform-node/NodeFileSystem"
import * as NodeRuntime from "@effect/platform-node/NodeRuntime"
import { Effect } from "effect"
import { cpus, loadavg, release, totalmem } from "node:os"
import { parseArgs } from "node:util"
import Docker from "dockerode"
import { packageFile } from "#protocol"
import { runBench } from "../../packages/cli/src/bench/index.ts"
import { TEST_IMAGE, underTestEngine } from "../images.ts"
import { clis } from "./clis.ts"
import { crowd, environment } from "./environments.ts"
import { features } from "./features.ts"
import { gateway } from "./gateway.ts"
import { images, pull, repository } from "./images.ts"
import { live, memory, paper } from "./machine.ts"
import { addImageTask } from "./peers/index.ts"
import { report } from "./report.ts"
import { docker, episodes, fork, long, reset, session, shell, steps } from "./rows.ts"
import { threads, training } from "./training.ts"

const quick = {
  training,
  threads,
  steps,
  environment,
  shell,
  session,
  reset,
  docker,
  episodes,
  long,
  fork,
  gateway,
  report,
  features,
}
const machine = { clis, live, crowd, memory, paper, images, pull, repository }
const all = { ...quick, ...machine }
const groups = { machine, all }

const { values, positionals } = parseArgs({ allowPositionals: true, options: { scale: { type: "string" } } })
const scale = Number(values.scale ?? 1)
const names = positionals.flatMap((name) => (name in groups ? Object.keys(groups[name]) : name))

// Its network holds only loopback, which matters since the peers run commands for whoever connects.
if (!underTestEngine()) throw new Error("Run this under infra/with-docker.")
if (!(scale > 0) || names.some((name) => !(name in all)))
  throw new Error(`Give a --scale above 0, and rows among: ${Object.keys({ ...all, ...groups }).join(", ")}.`)

const printLine = (cells) => console.log(`| ${cells.join(" | ")} |`)

const printTable = async (bench) => {
  await addImageTask(bench)
  const { Version } = await new Docker().version()
  const hardware = `${cpus().length} cores (${cpus()[0].model}), ${Math.round(totalmem() / 2 ** 30)} GB`
  const software = `Linux ${parseFloat(release())}, Node ${process.versions.node}, Docker ${Version}`
  console.log(`${hardware}, ${software}. Load average at the start: ${loadavg()[0].toFixed(1)}.\n`)
  printLine(["Row", "Work", "Tackroom", "Beside", "Ratio", "Target", "Met"])
  printLine(Array(7).fill("---"))
  for (const name of names.length > 0 ? names : Object.keys(quick)) {
    bench.signal.throwIfAborted()
    // A row that fails gives no figure, and stops none of the others.
    const lines = await all[name](bench).catch((error) => {
      console.error(`The row ${name} failed:`, error)
      process.exitCode = 1
      return []
    })
    for (const { work, ours, beside = "", ratio = "", target = "", met } of lines)
      printLine([`\`${name}\``, work, ours, beside, ratio, target, target && (met ? "yes" : "**no**")])
  }
}

const backendFlags = ["--default-image", TEST_IMAGE, "--default-network", "none"]
runBench({ main: packageFile("packages/cli/src/main.ts"), scale, backendFlags }, printTable).pipe(
  Effect.provide(NodeFileSystem.layer),
  NodeRuntime.runMain,
)
