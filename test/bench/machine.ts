/** The rows that need the whole machine, for minutes. */
import { execFileSync } from "node:child_process"
import { readdirSync, readFileSync } from "node:fs"
import { cpus } from "node:os"
import { setTimeout as sleep } from "node:timers/promises"
import { resourcesOf } from "#engine"
import { withServer } from "../../packages/cli/src/bench/context.ts"
import { inParallel, median } from "../../packages/cli/src/bench/job.ts"
import { timedEpisode, typescriptPlayer } from "../../packages/cli/src/bench/players.ts"
import { catStep, idleStep, jobOn, tenSteps } from "../../packages/cli/src/bench/work.ts"
import { number, served } from "./compare.ts"

const LEAST_FREE_MB = 3 * 1024
const sparesCgroups = process.env.TACKROOM_MEMORY_CGROUPS === "none"

const megabytes = (file, field) =>
  Number(new RegExp(`^${field}:\\s*(\\d+)`, "m").exec(readFileSync(file, "utf8"))[1]) / 1024
const freeMb = () => megabytes("/proc/meminfo", "MemAvailable")
const residentMb = (pid) => megabytes(`/proc/${pid}/status`, "VmRSS")
const count = (value) => value.toLocaleString("en")

/** Under infra/with-docker, /proc lists only the processes of this run, so other programs are left out. */
const sumOverProcesses = (read) =>
  readdirSync("/proc")
    .filter((name) => /^\d+$/.test(name))
    .reduce((sum, pid) => {
      try {
        return sum + read(`/proc/${pid}`)
      } catch {
        return sum // It has just ended.
      }
    }, 0)

export const usage = () => ({
  processes: sumOverProcesses(() => 1),
  programs: sumOverProcesses((folder) => megabytes(`${folder}/status`, "RssAnon")),
  kernel: megabytes("/proc/meminfo", "MemTotal") - freeMb() - megabytes("/proc/meminfo", "AnonPages"),
})

/** Of the whole machine, since no process is charged for one that dies with its namespace, nor for the kernel's cleaning. */
const busySeconds = () => cpus().reduce((sum, { times }) => sum + (performance.now() - times.idle) / 1000, 0)

/** A server holds two sockets for each sandbox, so a low limit on open files calls for more than one server. */
const serversFor = (episodes) => Math.ceil((2 * episodes) / (resourcesOf().descriptors - 1000))

const withServers = (bench, wanted, flags, use, servers = []) =>
  servers.length < wanted
    ? withServer(bench, "namespace", flags, (server) => withServers(bench, wanted, flags, use, [...servers, server]))
    : use(servers)

export const live = (bench) => {
  const wanted = bench.scaled(10_000)
  const flags = ["--tasks", bench.tasks, "--capacity", String(wanted), "--lease", "3600"]
  const run = async (servers) => {
    for (const { client } of servers) await typescriptPlayer(client)(jobOn("small", { steps: [catStep], episodes: 50 }))
    await sleep(1000)
    const before = usage()
    const episodes = []
    const cat = async (episode) => {
      if (!(await episode.step(catStep.reply)).includes(catStep.shows)) throw new Error("A live episode is broken")
    }
    await inParallel(wanted, 8, async (seed) => {
      if (freeMb() < LEAST_FREE_MB) return
      const { client } = servers[seed % servers.length]
      const episode = timedEpisode(await client.reset({ ...jobOn("small").reset, seed }))
      episodes.push(episode)
      await cat(episode)
    })
    const { length } = episodes
    const start = performance.now()
    await inParallel(length, 64, (at) => cat(episodes[at]))
    const rate = (1000 * length) / (performance.now() - start)
    const after = usage()
    const [processes, programs, kernel] = Object.keys(after).map((name) => (after[name] - before[name]) / length)
    const each = programs + kernel
    await inParallel(length, 64, (at) => episodes[at].close())
    return [
      {
        work: "Live episodes on `namespace`, each of them answering",
        ours: count(length),
        beside: `a step in each: ${number(rate)}/s; servers: ${servers.length}`,
        target: "10,000",
        met: length >= 10_000,
      },
      {
        work: `Memory for each, sandbox and kernel included${sparesCgroups ? ", with no memory cgroups" : ""}`,
        ours: `${number(each)} MB`,
        beside: `${number(kernel)} MB of it the kernel's; ${Math.round(processes)} processes`,
        target: "1.5 MB",
        met: each <= 1.5,
      },
    ]
  }
  return withServers(bench, serversFor(wanted), flags, run)
}

/** Graded episodes of the built-in tasks, under sampled harnesses. The first fifth is the warm-up. */
export const memory = (bench) => {
  const [total, samples] = [bench.scaled(100_000), []]
  const run = async ({ client, pid }) => {
    await inParallel(total, 16, async (seed) => {
      const episode = await client.reset({ seed, max_steps: 2 })
      let result = await episode.step({ reply: idleStep.reply })
      while (result.observation) result = await episode.step({ reply: idleStep.reply })
      if (result.reward === null) throw new Error(`An episode ended with ${result.info.end}`)
      if (seed % 50 === 0) samples.push(residentMb(pid))
    })
    const [early, late] = [1, 4].map((at) =>
      median(samples.slice((samples.length * at) / 5, (samples.length * (at + 1)) / 5)),
    )
    return [
      {
        work: `The server's memory in the last fifth of ${count(total)} episodes on \`memory\``,
        ours: `${number(late)} MB`,
        beside: `in the second fifth: ${number(early)} MB`,
        ratio: `${number(late / early)} of it`,
        target: "at most 1.1",
        met: late <= 1.1 * early,
      },
    ]
  }
  return withServer(bench, "memory", [], run)
}

export const paper = served("namespace", async ({ play, out }, bench) => {
  const episodes = bench.scaled(38_400)
  const minutes = (20 * episodes) / 38_400
  const before = busySeconds()
  const job = jobOn("small", { steps: tenSteps, reward: 1, episodes, atOnce: 16 })
  const { seconds } = await play(job).catch((cause) => {
    const records = readFileSync(`${out}/episodes.jsonl`, "utf8").trim().split("\n")
    throw new Error(`Wrongly scored: ${records.find((line) => JSON.parse(line).reward !== 1)}`, { cause })
  })
  const processorMs = (1000 * (busySeconds() - before)) / episodes
  const kilobytes = parseInt(execFileSync("du", ["-sk", out], { encoding: "utf8" })) / episodes
  return [
    {
      work: `${count(episodes)} graded ten-step episodes, 16 at once`,
      ours: `${number(seconds / 60)} min`,
      beside: `for each: ${number(processorMs)} ms of a core, ${number(kilobytes)} KB stored`,
      target: `${number(minutes)} min`,
      met: seconds <= 60 * minutes,
    },
  ]
})
