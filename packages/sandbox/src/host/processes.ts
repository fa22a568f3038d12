/** The processes of sandboxes, as the host's /proc shows them. */
import * as fs from "node:fs"
import { setPriority } from "node:os"
import { withOwnRights } from "../core/ids/owner.ts"
import { fieldOf, readOrEmpty } from "../core/resources/machine.ts"
import type { Resource } from "../core/resources/rules.ts"

/** The start time tells a process from a later one with the same id. */
export interface ProcessId {
  readonly pid: number
  readonly started: string
}

export interface Process extends ProcessId {
  readonly name: string
  readonly state: string
  readonly parent: number
  readonly waitStatus: number
}

/** Undefined if the action throws, as any may when its process has just ended. */
export const orNothing = <A>(action: () => A): A | undefined => {
  try {
    return action()
  } catch {
    return undefined
  }
}

export const processOf = (pid: number): Process => {
  const [, name = "", rest = "X"] = /\((.*)\) (.*)/s.exec(readOrEmpty(`/proc/${pid}/stat`)) ?? []
  const fields = rest.split(" ")
  const [state = "X", parent] = fields
  return { pid, name, state, parent: Number(parent), started: fields[19] ?? "", waitStatus: Number(fields[49]) }
}

export const isAlive = ({ pid, started }: ProcessId): boolean => {
  const found = processOf(pid)
  return found.started === started && !"XZ".includes(found.state)
}

/** Whether it was SIGKILL that ended a process. Undefined once it has been reaped. Not everyone may read its wait status. */
export const wasKilled = ({ pid, started }: ProcessId): boolean | undefined => {
  const pending = /^ShdPnd:\s*\w*(\w{3})$/m.exec(readOrEmpty(`/proc/${pid}/status`))?.[1] ?? "0"
  const found = processOf(pid)
  return found.started === started ? found.waitStatus === 9 || (parseInt(pending, 16) & 0x100) !== 0 : undefined
}

export const signal = (pid: number, name: NodeJS.Signals): void => void orNothing(() => process.kill(pid, name))

export const kill = (id: ProcessId): void => (isAlive(id) ? signal(id.pid, "SIGKILL") : undefined)

const namesIn = (folder: string): Array<string> => orNothing(() => fs.readdirSync(folder)) ?? []

/** Reads every process once, and gives a function that lists the descendants of any. */
export const processTree = (): ((ancestor: ProcessId) => Array<Process>) => {
  const all = namesIn("/proc").flatMap((name) => (Number(name) ? [processOf(Number(name))] : []))
  const children = new Map(all.map(({ pid, started }) => [pid, { started, list: [] as Array<Process> }]))
  for (const each of all) children.get(each.parent)?.list.push(each)
  return ({ pid, started }) => {
    const found = new Set(children.get(pid)?.started === started ? children.get(pid)?.list : [])
    for (const each of found) for (const child of children.get(each.pid)?.list ?? []) found.add(child)
    return [...found]
  }
}

/**
 * Pauses or resumes sandboxes, and gives the processes. Process 1 is spared, so that it still exits if the server dies.
 * A parent is paused first and resumed last, since a shell that sees its child stopped goes on without it.
 */
export const signalAll = (
  sandboxes: Iterable<{ readonly init: ProcessId }>,
  name: "SIGSTOP" | "SIGCONT",
): Array<Process> => {
  const descendants = processTree()
  const all = [...sandboxes].flatMap(({ init }) => descendants(init))
  for (const { pid } of name === "SIGSTOP" ? all : all.toReversed()) signal(pid, name)
  return all
}

/** True unless the processes are only the supervisor's own shells and relays. */
export const hasJobs = (init: ProcessId, processes: ReadonlyArray<Process>): boolean =>
  processes.some(({ parent, name }) => parent !== init.pid || (name !== "bash" && name !== "cat"))

/** The size of each file that has no name and that a process holds open, by its identity. */
const deletedFilesOf = (resource: Resource, pid: number): Array<[string, number]> =>
  fs.readdirSync(`/proc/${pid}/fd`).flatMap((name) => {
    const link = `/proc/${pid}/fd/${name}`
    const path = orNothing(() => fs.readlinkSync(link)) ?? ""
    const isMemory = path.startsWith("/memfd:")
    if (!path.endsWith(" (deleted)") || path.startsWith("/dev/") || isMemory !== (resource === "memory")) return []
    const found = orNothing(() => fs.statSync(link))
    return found ? [[`${found.dev}:${found.ino}`, found.blocks * 512]] : []
  })

/** The bytes in such files of these processes. Only the host's root can list those of an image's other users. */
export const heldOpen = (resource: Resource, processes: ReadonlyArray<Process>): number => {
  const files = processes.flatMap(({ pid }) => {
    const list = () => orNothing(() => deletedFilesOf(resource, pid))
    return list() ?? withOwnRights(list) ?? []
  })
  return [...new Map(files).values()].reduce((sum, bytes) => sum + bytes, 0)
}

/** A sandbox's memory where no cgroup counts it: its processes' own, and the largest measure of what they share. */
export const memoryOf = (init: ProcessId, processes: ReadonlyArray<Process>): number => {
  const maps = processes.map(({ pid }) => readOrEmpty(`/proc/${pid}/smaps_rollup`))
  const sum = (name: string): number => 1024 * maps.reduce((kb, text) => kb + fieldOf(text, name), 0)
  const dev = orNothing(() => fs.statfsSync(`/proc/${init.pid}/root/dev`))
  const inFiles = (dev ? (dev.blocks - dev.bfree) * dev.bsize : 0) + heldOpen("memory", processes)
  return sum("Pss_Anon") + Math.max(sum("Pss_Shmem"), inFiles)
}

/** Thirty processes at this niceness weigh as much as one at 0. */
const AGENT_NICE = 15

export const lowerPriority = ({ pid }: ProcessId): void => {
  for (const thread of namesIn(`/proc/${pid}/task`)) orNothing(() => setPriority(Number(thread), AGENT_NICE))
}

/** Where Linux groups processes by session, only the group's niceness counts. True if this changed it. */
export const lowerAutogroup = ({ pid }: ProcessId): boolean =>
  readOrEmpty(`/proc/${pid}/autogroup`).endsWith(" nice 0\n") &&
  orNothing(() => (fs.writeFileSync(`/proc/${pid}/autogroup`, String(AGENT_NICE)), true)) === true
