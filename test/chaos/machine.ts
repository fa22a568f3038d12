/** What a chaos run starts: replicas, each behind a link that can be broken, in the namespaces of infra/with-docker. */
import { execFileSync, spawn } from "node:child_process"
import { once } from "node:events"
import * as fs from "node:fs"
import { connect, createServer } from "node:net"
import { join } from "node:path"
import { createInterface } from "node:readline"

export const run = (program, ...args) => execFileSync(program, args, { encoding: "utf8", stdio: "pipe" })

/** Process 1 is then the run's own script, so every process in sight descends from the run. */
export const isEnclosed = () =>
  process.env.TACKROOM_TEST_ENGINE === "1" && /with-docker\0--inside\0/.test(fs.readFileSync("/proc/1/cmdline", "utf8"))

export const descendants = (root) => {
  const all = fs.readdirSync("/proc").flatMap((pid) => {
    try {
      const [, name, state, parent] = /^\d+ \((.*)\) (\S) (\d+)/s.exec(
        fs.readFileSync(`/proc/${Number(pid)}/stat`, "utf8"),
      )
      return state === "Z" ? [] : [{ pid: Number(pid), name, parent: Number(parent) }]
    } catch {
      return []
    }
  })
  const below = (pid) => all.filter(({ parent }) => parent === pid).flatMap((child) => [child, ...below(child.pid)])
  return below(root)
}

export const kill = (processes) => {
  for (const { pid } of processes) {
    try {
      process.kill(pid, "SIGKILL")
    } catch {
      // It has ended by itself.
    }
  }
}

const ofProcess =
  (read) =>
  ({ pid }) => {
    try {
      return read(`/proc/${pid}`)
    } catch {
      return 0
    }
  }
/** The `memory` backend's workers are left out, since their number follows the machine's load. */
const isHelper = ofProcess(
  (path) =>
    fs.readlinkSync(`${path}/exe`) === process.execPath && !fs.readFileSync(`${path}/cmdline`).includes("/memory/"),
)
const residentMib = ofProcess((path) => /VmRSS:\s+(\d+)/.exec(fs.readFileSync(`${path}/status`, "utf8"))[1] / 1024)

const openLink = async (from, to) => {
  const sockets = new Set()
  const server = createServer({ noDelay: true }, (near) => {
    const far = connect({ host: "127.0.0.1", port: to, noDelay: true })
    for (const [one, other] of [
      [near, far],
      [far, near],
    ]) {
      sockets.add(one)
      one.on("error", () => {}).pipe(other)
      one.on("close", () => sockets.delete(one) && other.destroy())
    }
  })
  await once(server.listen(from, "127.0.0.1").unref(), "listening")
  return { address: `127.0.0.1:${from}`, each: (act) => sockets.forEach(act) }
}

export const startReplica = async (folder, name, port, given) => {
  const out = join(folder, name)
  const log = fs.openSync(`${out}.log`, "a")
  const flags = {
    port,
    out,
    backend: "memory,namespace,docker",
    "default-image": "tackroom-test:latest",
    capacity: 64,
    queue: 16,
    drain: 1,
    ...given,
  }
  const args = Object.entries(flags).flatMap(([flag, value]) => [`--${flag}`, String(value)])
  const env = { ...process.env, TMPDIR: join(folder, "tmp"), TACKROOM_CACHE: join(folder, "cache") }
  let lines
  const nextLine = async () => {
    const { value } = await lines.next()
    if (value === undefined) throw new Error(`The replica ${name} has exited. See ${out}.log.`)
    return JSON.parse(value)
  }
  const replica = {
    name,
    out,
    link: await openLink(port + 1000, port),
    start: async () => {
      const script = join(import.meta.dirname, "server.ts")
      const child = spawn(process.execPath, ["--expose-gc", script, ...args, "--json"], {
        env,
        stdio: ["ignore", "pipe", log],
      })
      Object.assign(replica, { child, exited: once(child, "exit").then(([code]) => code) })
      lines = createInterface(child.stdout)[Symbol.asyncIterator]()
      await nextLine()
    },
    /** Just after a full collection. `rss_mib` includes its threads, and its helpers are the Node processes that it started. */
    usage: async () => {
      const { pid } = replica.child
      replica.child.kill("SIGUSR2")
      const { heapUsed, rss } = await nextLine()
      const helpers = descendants(pid).filter((child) => child.parent === pid && isHelper(child))
      return {
        heap_mib: heapUsed / 2 ** 20,
        rss_mib: rss / 2 ** 20,
        helpers_mib: helpers.reduce((sum, helper) => sum + residentMib(helper), 0),
        open_files: fs.readdirSync(`/proc/${pid}/fd`).length,
      }
    },
    get: (path) => fetch(`http://127.0.0.1:${port}${path}`, { headers: { connection: "close" } }),
    /** A metric, summed over its labels. */
    total: async (metric) => {
      const lines = (await (await replica.get("/metrics")).text()).matchAll(
        new RegExp(`^tackroom_${metric}(?:{.*})? (.+)`, "gm"),
      )
      return [...lines].reduce((sum, [, value]) => sum + +value, 0)
    },
  }
  await replica.start()
  return replica
}
