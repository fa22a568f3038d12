/** Limits on memory, processes and CPU: a cgroup for each launch where Linux allows one, and rlimits for the rest. */
import * as fs from "node:fs"
import { basename, dirname, join } from "node:path"
import { CORES } from "../core/clock.ts"
import { DEFAULT_LIMITS } from "../core/defaults.ts"
import { linuxIsAtLeast, sandboxOwner } from "../core/host.ts"
import { cgroupsOf, fieldOf, memoryLimitOf, memoryReader, readOrEmpty } from "../core/resources/machine.ts"
import { limitOf, marginOf, MiB, type Space } from "../core/resources/rules.ts"
import type { Launch, MemoryCgroup, Running } from "./messages.ts"
import { orNothing, signal } from "../host/processes.ts"

const CGROUPS = "/sys/fs/cgroup"
export const CONTROLLERS = ["memory", "pids", "cpu"]
const PERIOD_US = 100_000
/** The supervisor and its helpers count too, and must be able to start under the smallest limit. */
const OVERHEAD = { memory: 8 * MiB, processes: 8 }
const SERVER_MEMORY = 256 * MiB
/** On the scale of version 2, where an ordinary process has 100. */
const CPU_WEIGHTS = { agent: 20, grader: 1000, launcher: 1000 }

/** Before Linux 5.14, the rlimit on processes counts those of every sandbox together. */
const countsPerNamespace = (): boolean => linuxIsAtLeast("5.14")

/** A backend's cgroup in one hierarchy. Each launch has its own in the child `sandboxes`. */
interface Tree {
  readonly path: string
  readonly unified: boolean
  readonly controllers: ReadonlyArray<string>
  /** The cgroup that the launcher came from. */
  readonly origin: string
}

const succeeds = (action: () => unknown): boolean => orNothing(() => (action(), true)) ?? false

const set = (cgroup: string, name: string, value: string | number): void =>
  fs.writeFileSync(join(cgroup, name), String(value), { flag: "r+" })

/** Linux refuses to remove a cgroup that holds a process. With `force`, a sandbox's are killed, for a later try. */
const removeCgroup = (path: string, force = false): boolean =>
  succeeds(() => {
    for (const entry of fs.readdirSync(path, { withFileTypes: true }))
      if (entry.isDirectory()) removeCgroup(join(path, entry.name), force)
    const pids = force && basename(dirname(path)) === "sandboxes" ? readOrEmpty(join(path, "cgroup.procs")) : ""
    for (const pid of pids.match(/[1-9]\d*/g) ?? []) signal(Number(pid), "SIGKILL")
    fs.rmdirSync(path)
  })

/** Each gives files to write in a cgroup. The first must succeed, and those about swap exist only where it is counted. */
type Settings = Record<string, string | number>
const memorySettings = (unified: boolean, bytes: number): Settings =>
  unified
    ? { "memory.max": bytes, "memory.swap.max": 0 }
    : { "memory.limit_in_bytes": bytes, "memory.memsw.limit_in_bytes": bytes }
const cpuSettings = (unified: boolean, weight: number, cpus?: number): Settings => {
  const quota = cpus && Math.max(1000, Math.round(cpus * PERIOD_US))
  return unified
    ? { "cpu.weight": weight, ...(quota && { "cpu.max": `${quota} ${PERIOD_US}` }) }
    : { "cpu.shares": Math.round(weight * 10.24), ...(quota && { "cpu.cfs_quota_us": quota }) }
}
const apply = (cgroup: string, settings: Settings): boolean =>
  Object.entries(settings).map(([name, value]) => succeeds(() => set(cgroup, name, value)))[0] ?? false

/** The name is the server's, so that a launcher which takes over finds the same tree. */
const createTree = (parent: string, home: string, memory: number, tree: Omit<Tree, "path">): Array<Tree> => {
  // Only a server in the same process namespace can be seen to have died.
  const prefix = `tackroom-${fs.statSync("/proc/self/ns/pid").ino}-`
  const path = join(parent, `${prefix}${process.ppid}-${basename(home).slice(-6)}`)
  const sandboxes = join(path, "sandboxes")
  const created = succeeds(() => {
    for (const name of fs.readdirSync(parent).filter((name) => name.startsWith(prefix)))
      if (!fs.existsSync(`/proc/${parseInt(name.slice(prefix.length))}`)) removeCgroup(join(parent, name), true)
    fs.mkdirSync(sandboxes, { recursive: true })
    const owner = sandboxOwner()
    if (owner) for (const each of [join(path, "cgroup.procs"), sandboxes]) fs.chownSync(each, owner.uid, owner.gid)
    if (tree.unified) {
      const controllers = tree.controllers.map((name) => `+${name}`).join(" ")
      for (const each of [path, sandboxes]) set(each, "cgroup.subtree_control", controllers)
      // A process may move only within a tree that it owns, so sandboxes must be born in this one.
      fs.mkdirSync(join(path, "launcher"), { recursive: true })
      set(join(path, "launcher"), "cgroup.procs", 0)
      apply(join(path, "launcher"), cpuSettings(true, CPU_WEIGHTS.launcher))
    }
    // Against the server and the rest of the machine, all sandboxes together weigh as much as a process for each core.
    apply(path, cpuSettings(tree.unified, 100 * Math.min(CORES, 100)))
    apply(sandboxes, memorySettings(tree.unified, memory))
  })
  if (!created) removeCgroup(path)
  return created ? [{ ...tree, path }] : []
}

const createTrees = (home: string, memory: number, wanted: ReadonlyArray<string>): Array<Tree> =>
  [...readOrEmpty("/proc/self/cgroup").matchAll(/^\d+:([^:]*):(.*)$/gm)].flatMap(([, names = "", own = ""]) => {
    const [origin, unified] = [join(CGROUPS, names, own), names === ""]
    // Version 2 gives no controllers to the children of a cgroup with processes, so the tree may have to be a sibling.
    for (const parent of unified ? [origin, join(CGROUPS, dirname(own))] : [origin]) {
      const offered = (unified ? readOrEmpty(join(parent, "cgroup.subtree_control")) : names).split(/[\s,]/)
      const controllers = wanted.filter((name) => offered.includes(name))
      if (controllers.length > 0) return createTree(parent, home, memory, { unified, controllers, origin })
    }
    return []
  })

export const peakMemory = (cgroup: string): number =>
  Number(readOrEmpty(join(cgroup, "memory.peak")) || readOrEmpty(join(cgroup, "memory.max_usage_in_bytes")))

export interface OomEvents {
  readonly kills: number
  /** Grows when the cgroup's own limit was the cause. */
  readonly atOwnLimit: number
}

export const oomEvents = ({ path, unified }: MemoryCgroup, before: OomEvents): OomEvents => {
  const text = readOrEmpty(join(path, unified ? "memory.events" : "memory.oom_control"))
  const kills = fieldOf(text, "oom_kill")
  if (kills <= before.kills) return before
  // Version 1 does not count those, but a cgroup whose peak is below its limit has had none.
  const reachedLimit = (): number => (peakMemory(path) > memoryLimitOf(path) - MiB ? kills : 0)
  return { kills, atOwnLimit: unified ? fieldOf(text, "oom") : reachedLimit() }
}

export interface Confinement extends Pick<Running, "memory" | "weighted"> {
  /** A process comes under the limits by writing 0 to each of these. */
  readonly cgroupFiles: ReadonlyArray<string>
  /** Arguments of bash's `ulimit`, for what no cgroup limits. */
  readonly ulimit: string
  /** The limit on processes, if it is among those. */
  readonly processes: number | undefined
}

export interface Cgroups {
  /** The memory that all sandboxes share. */
  readonly readMemory: () => Space
  readonly confine: (id: number, launch: Pick<Launch, "limits" | "role">) => Confinement
  readonly release: (id: number) => void
  readonly close: () => void
}

export const openCgroups = (home: string, controllers: ReadonlyArray<string> = CONTROLLERS): Cgroups => {
  const above = cgroupsOf("memory")
  const whole = memoryReader(above)().total
  const shared = Math.floor(Math.max(whole / 2, whole - SERVER_MEMORY - marginOf("memory", whole) / 2))
  const trees = createTrees(home, shared, controllers)
  const pathIn = (tree: Tree, id = ""): string => join(tree.path, "sandboxes", id)

  const confine: Cgroups["confine"] = (id, { limits: { memoryMb, processes, cpus }, role }) => {
    // A task may need all that it asks for, so it gets as much of that as there is.
    const wanted = memoryMb
      ? Math.min(memoryMb * MiB, shared)
      : limitOf("memory", shared, undefined, DEFAULT_LIMITS.memoryMb * MiB)
    const limit = Math.ceil(wanted / MiB) * MiB + OVERHEAD.memory
    const tasks = Math.ceil((processes ?? DEFAULT_LIMITS.processes) + OVERHEAD.processes)
    const settings = (controller: string, unified: boolean): Settings => {
      if (controller === "pids") return { "pids.max": tasks }
      return controller === "memory" ? memorySettings(unified, limit) : cpuSettings(unified, CPU_WEIGHTS[role], cpus)
    }
    const used = trees
      .map((tree) => ({ ...tree, path: pathIn(tree, String(id)) }))
      .filter(({ path }) => succeeds(() => fs.mkdirSync(path, { recursive: true })))
    const [memory, pids, cpu] = CONTROLLERS.map((name) =>
      used.find(({ path, controllers, unified }) => controllers.includes(name) && apply(path, settings(name, unified))),
    )
    const byRlimit = pids || !countsPerNamespace() ? undefined : tasks
    return {
      // A lone thread that moves itself through `tasks` does not wait for the kernel's global lock.
      cgroupFiles: used.map(({ path, unified }) => join(path, unified ? "cgroup.procs" : "tasks")),
      ulimit: `${memory ? "" : `-d ${limit / 1024}`} ${byRlimit ? `-u ${byRlimit}` : ""}`,
      processes: byRlimit,
      memory: { limit, cgroup: memory && { path: memory.path, unified: memory.unified } },
      weighted: cpu !== undefined,
    }
  }

  const close = (): void => {
    for (const { path, unified, origin } of trees) {
      if (unified) succeeds(() => set(origin, "cgroup.procs", 0))
      removeCgroup(path)
    }
  }
  return {
    readMemory: memoryReader([...above, ...trees.map((tree) => pathIn(tree))]),
    confine,
    release: (id) => trees.forEach((tree) => succeeds(() => fs.rmdirSync(pathIn(tree, String(id))))),
    close,
  }
}
