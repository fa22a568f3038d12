/**
 * Usage, as root: infra/with-docker node test/soak.ts [EPISODES] [SEED]
 * Plays scripted episodes on two replicas under faults, until so many are graded on `namespace` and each fault has struck.
 * SIGUSR2 ends it early, with the same checks.
 * Prints a report, and fails if anything was wrong, lost or left. The seed fixes the faults' order, and not their timing.
 */
import * as fs from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { setTimeout as sleep } from "node:timers/promises"
import { connect } from "#client"
import { seeded } from "#harness-space"
import { audit, grows, quartersOf } from "./chaos/audit.ts"
import { faultsOf, until } from "./chaos/faults.ts"
import { openIds, tokenizerFolder as tokenizer } from "./chaos/ids.ts"
import { Ledger } from "./chaos/ledger.ts"
import { descendants, isEnclosed, run, startReplica } from "./chaos/machine.ts"

if (!isEnclosed()) throw new Error("This kills processes. Run it only as: infra/with-docker node test/soak.ts")
const [wanted = 100_000, seed = 1] = process.argv.slice(2).map(Number)
const leaseSeconds = 10
/** The victim's lease, and the client's patience. A restart takes less, even on a busy machine with a large run folder. */
const restartSeconds = 150
const MiB = 2 ** 20
const began = Date.now()
const seconds = () => Math.round((Date.now() - began) / 1000)

const folder = fs.mkdtempSync(join(tmpdir(), "tackroom-soak-"))
const diskBytes = 32 * MiB + 32_768 * Math.max(wanted, 30_000)
for (const name of ["tmp", "victim"]) fs.mkdirSync(join(folder, name))
fs.chmodSync(folder, 0o755)
fs.chmodSync(join(folder, "tmp"), 0o1777)
run("mount", "-t", "tmpfs", "-o", `size=${diskBytes}`, "tmpfs", join(folder, "victim"))

const present = () => [
  ...descendants(1).flatMap(({ name, pid }) => (/^(dockerd|containerd)$/.test(name) ? [] : `process ${pid} ${name}`)),
  ...fs
    .readFileSync("/proc/self/mounts", "utf8")
    .split("\n")
    .flatMap((line) => (line ? `mount ${line.split(" ")[1]}` : [])),
  ...run("docker", "ps", "-aq")
    .split("\n")
    .flatMap((id) => (id ? `container ${id}` : [])),
  ...fs.readdirSync(join(folder, "tmp")).map((name) => `folder ${name}`),
]
const before = new Set(present())

const replicas = await Promise.all([
  startReplica(folder, "steady", 8421, { tokenizer, lease: leaseSeconds }),
  startReplica(folder, "victim", 8422, { tokenizer, lease: restartSeconds }),
])
const [steady, victim] = replicas
const client = await connect(
  replicas.map(({ link }) => link.address),
  { reconnectSeconds: restartSeconds },
)
const ledger = new Ledger(client, openIds(), leaseSeconds)
const struck = {}
const usage = []
let over = false
let enough = false
process.on("SIGUSR2", () => (enough = true))
const graded = () => ledger.graded.namespace ?? 0

/** The quick players keep the cores busy. The slow ones cost little, and are in mid-episode whenever a fault strikes. */
const players = [
  { count: 16, backend: "namespace", sizes: [1, 1, 4], steps: [1, 2], pauseMs: [0, 0] },
  { count: 8, backend: "namespace", sizes: [1, 2], steps: [2, 4], pauseMs: [500, 1500] },
  { count: 1, backend: "memory", sizes: [1], steps: [1, 2], pauseMs: [500, 1500] },
  { count: 1, backend: "docker", sizes: [1], steps: [1, 2], pauseMs: [1000, 3000] },
].flatMap((kind) => Array(kind.count).fill(kind))

const play = async ({ backend, sizes, steps, pauseMs }, index) => {
  const random = seeded("player", seed, index)
  while (!over) {
    const ids = backend === "namespace" && random.int(1, 5) === 1
    await ledger.play({
      backend,
      ids,
      size: random.pick(sizes),
      steps: random.int(...steps),
      pauseMs: random.int(...pauseMs),
      // 8 KB, for the server to tokenize.
      lines: ids && random.int(1, 8) === 1 ? 1000 : 0,
      drawIsRight: () => random.pick([true, false]),
    })
  }
}

const strike = async () => {
  const random = seeded("faults", seed)
  const faults = Object.entries(faultsOf({ steady, victim, diskBytes, random, ledger }))
  await until(
    "each backend has an episode",
    () => new Set(ledger.entries.values().map(({ backend }) => backend)).size === 3,
  )
  for (let round = 0; ; round++) {
    for (const [name, fault] of random.shuffle(faults)) {
      if (enough || (round > 0 && graded() >= wanted)) return
      await sleep(round === 0 ? random.int(300, 1000) : random.int(1000, 15_000))
      await fault(name)
      struck[name] = (struck[name] ?? 0) + 1
      usage.push(await steady.usage())
      const { heap_mib, rss_mib } = usage.at(-1)
      const memory = `heap ${Math.round(heap_mib)} MiB of ${Math.round(rss_mib)}`
      console.error(
        `${seconds()} s, ${graded()} of ${wanted} graded, ${ledger.faults.length} faults, ${memory}: ${name}`,
      )
    }
  }
}

const striking = strike()
  .catch((error) => ledger.fault("the faults could not go on", error.message))
  .finally(() => (over = true))
await Promise.all([striking, ...players.map(play)])
await client.close()

for (const replica of replicas) {
  const { total } = replica
  await until(
    `nothing is live on ${replica.name}`,
    async () => (await total("episodes_waiting")) + (await total("episodes_live")) === 0,
    2 * restartSeconds,
  ).catch((error) => ledger.faults.push(error.message))
  const [started, ended] = [await total("episodes_started_total"), await total("episodes_ended_total")]
  if (started !== ended) ledger.faults.push(`${replica.name} started ${started} episodes and ended ${ended}`)
}
for (const { child, exited, name } of replicas) {
  child.kill("SIGTERM")
  if ((await exited) !== 0) ledger.faults.push(`${name} did not exit cleanly`)
}

// A Docker engine that is killed while it starts a container can strand that one's shim, runc and network.
const isTheEngines = (thing) => / (containerd-shim|runc\S*)$| \/run\/docker\/netns\//.test(thing)
const added = () => present().filter((thing) => !before.has(thing))
const left = () => added().filter((thing) => !isTheEngines(thing))
const isGone = (things, seconds) =>
  until("nothing is left", () => things().length === 0, seconds).then(
    () => true,
    () => false,
  )

// What an engine could not remove in time is the next server's to remove. One is added, so that this is always tried.
const containers = () => left().filter((thing) => thing.startsWith("container "))
const leftToNextServer = (await isGone(containers, 5)) ? [] : containers()
run("docker", "create", "--label", "tackroom.server=dead", "tackroom-test:latest", "true")
const next = await startReplica(folder, "next", 8423, {})
if (!(await isGone(containers, 90))) ledger.faults.push(`The next server did not remove ${containers().join(", ")}`)
next.child.kill("SIGTERM")
await next.exited
if (!(await isGone(left, 10))) ledger.faults.push(`Left: ${left().join(", ")}`)

/** How much each may grow. Only the heap has settled in a short run. */
const allowed = { heap_mib: 8, rss_mib: 64, helpers_mib: 64, open_files: 64 }
const quarters = {}
for (const [name, most] of Object.entries(allowed)) {
  quarters[name] = quartersOf(usage.map((sample) => sample[name]))
  if ((name === "heap_mib" || graded() >= 20_000) && grows(quarters[name], most))
    ledger.faults.push(`${name} grew: ${quarters[name].join(", ")}`)
}

const counts = await audit(ledger, steady.out, victim.out)
if (ledger.stops.length > 0 && Object.keys(counts.cameBack).length === 0) ledger.faults.push("No episode came back")
const leftByDocker = added().filter(isTheEngines)
const { replays, failedToStart, faults } = ledger
const report = { seed, seconds: seconds(), ...counts, failedToStart, replays, struck, ...quarters }
console.log(JSON.stringify({ ...report, leftToNextServer, leftByDocker, faults: faults.slice(0, 20) }, null, 2))
// The victim's folder is on a disk that ends with this run.
if (faults.length > 0) fs.cpSync(victim.out, `${victim.out}-copy`, { recursive: true })
run("umount", victim.out)
if (faults.length > 0) console.error(`${faults.length} faults. The servers' logs and run folders are in ${folder}.`)
else fs.rmSync(folder, { recursive: true })
process.exitCode = Number(faults.length > 0)
