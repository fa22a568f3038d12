/**
 * A small process that starts, watches, copies and removes sandboxes, since a spawn blocks its caller for longer the
 * more memory it has. It hands each sandbox's streams to the server. When the server goes, it removes everything.
 */
import { once } from "node:events"
import * as fs from "node:fs"
import module from "node:module"
import type { Socket } from "node:net"
import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises"
import { awakeMs, fairTimer } from "../core/clock.ts"
import { sandboxOwner } from "../core/host.ts"
import { type IdMap, inheritIdMap } from "../core/ids/map.ts"
import { removeTrees, withOwnRights } from "../core/ids/owner.ts"
import { diskSpace } from "../core/resources/machine.ts"
import { pollMs } from "../core/resources/rules.ts"
import { copyFiles } from "./copy.ts"
import { FULL_BELOW } from "../host/du.ts"
import { diskLimitOf } from "./disk.ts"
import { closeHelpers, runInHelper } from "./helper-shell.ts"
import { openCgroups } from "./limits.ts"
import type { Failure, Job, Launch, Notice, Order, Running } from "./messages.ts"
import { startMonitor } from "./monitor.ts"
import { isAlive, kill, orNothing, signalAll } from "../host/processes.ts"
import { start } from "./start.ts"
import { openStarter, StartKilled } from "./starter.ts"
import { prepareStatus, statusFile } from "./status.ts"

const FOLDERS_PER_REMOVAL = 1000
const START_TIMEOUT_MS = 120_000
const POLL_ADOPTED_MS = 1000
const CLOSE_ON_EXEC = 0o2000000

const [bwrap = "", home = "", controllers = "", ids = ""] = process.argv.slice(2)
inheritIdMap(JSON.parse(ids) as IdMap)
/** Each job under way. Aborting a launch kills its sandbox. */
const jobs = new Map<number, { readonly abort: AbortController; readonly done: Promise<void> }>()
const running = new Map<number, Running>()
let closing = false

const notify = (notice: Notice, socket?: Socket): void => void process.send?.(notice, socket, undefined, () => {})

const aborted = (signal: AbortSignal): Promise<unknown> => (signal.aborted ? Promise.resolve() : once(signal, "abort"))

let removal: { readonly paths: Array<string>; readonly done: Promise<void> } | undefined
let removing = Promise.resolve()

/** Folders are removed in batches, which gather for less time as the disk fills. */
const remove = (path: string): Promise<void> => {
  monitor.forget(path)
  if (!removal || removal.paths.length >= FOLDERS_PER_REMOVAL) {
    const paths: Array<string> = []
    removing = Promise.all([removing, sleep(2 * pollMs(diskSpace(home).free))]).then(() => {
      if (removal?.paths === paths) removal = undefined
      return closing ? undefined : removeTrees(paths, runInHelper)
    })
    removal = { paths, done: removing }
  }
  removal.paths.push(path)
  return removal.done
}

/** Watches a sandbox until its processes are dead and the server has had its look at why. `exit` is its starter's. */
const supervise = async (sandbox: Running, exit: Promise<unknown>, signal: AbortSignal): Promise<void> => {
  running.set(sandbox.id, sandbox)
  monitor.sandboxes.add(sandbox)
  await Promise.race([exit, aborted(signal)])
  running.delete(sandbox.id)
  monitor.sandboxes.delete(sandbox)
  kill(sandbox.init)
  await exit
  while (isAlive(sandbox.init)) await sleep(5)
  await aborted(signal)
}

/** An adopted sandbox is no child of this process, so its end can only be polled for. */
const exitOf = async ({ outer }: Running, signal: AbortSignal): Promise<void> => {
  while (isAlive(outer)) await (signal.aborted ? sleep(5) : sleep(POLL_ADOPTED_MS, 0, { signal }).catch(() => {}))
}

/** A spawn blocks, so each gets a turn of the event loop to itself, and the monitor runs between them. */
let turn: Promise<unknown> = Promise.resolve()

const launch = async (id: number, plan: Launch, abort: AbortController): Promise<void> => {
  const giveUp = awakeMs() + START_TIMEOUT_MS
  while (diskSpace(home).free < 4 * FULL_BELOW && !abort.signal.aborted && awakeMs() < giveUp) await sleep(20)
  await (turn = turn.then(() => nextTurn()))
  const beside = plan.beside === undefined ? undefined : running.get(plan.beside)
  if (plan.beside !== undefined && !beside) throw new Error("the agent's processes have ended")
  const { folder, limits, role } = plan
  const { cgroupFiles, ulimit, processes, ...confined } = cgroups.confine(
    beside && role === "agent" ? beside.id : id,
    plan,
  )
  const { input, output, exit, ...pids } = await start(plan, {
    bwrap,
    starter,
    cgroupFiles,
    processes,
    ulimit: `${ulimit} -c 0 -f ${Math.ceil(diskLimitOf(plan, diskSpace(home).total) / 1024)}`,
    statusFile: statusFile(home, id),
    beside,
    abort: abort.signal,
  }).finally(fairTimer(START_TIMEOUT_MS, () => abort.abort()))
  const sandbox = { id, launch: { folder, limits, role }, ...pids, ...confined }
  // Node reads and discards what comes on a sent socket until the server has acknowledged it, and only then sends the
  // next. So with the input last, the server cannot ask for output that this process would swallow.
  notify({ type: "output", id }, output)
  notify({ type: "input", id, running: sandbox }, input)
  await supervise(sandbox, exit, abort.signal)
}

const perform = async (id: number, job: Job, abort: AbortController): Promise<void> => {
  if (job.type === "remove") return remove(job.path)
  if (job.type === "launch") return launch(id, job.launch, abort).finally(() => release(id))
  // An earlier launcher may have begun it.
  if (fs.existsSync(job.to)) await removeTrees([job.to])
  await monitor.withRoomFor(job.from, () => copyFiles(job, bwrap, abort))
}

const release = (id: number): void => {
  cgroups.release(id)
  orNothing(() => fs.unlinkSync(statusFile(home, id)))
}

const failureOf = (type: Job["type"], error: unknown): Failure => {
  const detail = (error instanceof Error && error.message) || String(error)
  // A copy or a start that finds no room has hurt no work, so it may be tried again.
  if (orNothing(() => diskSpace(home).free < FULL_BELOW))
    return { cause: "unavailable", message: `The ${type} failed: the disk has no room for it` }
  if (type !== "launch") return { cause: "unavailable", message: `The ${type} failed: ${detail}` }
  return { cause: error instanceof StartKilled ? "lost" : "no_shell", message: `The sandbox did not start: ${detail}` }
}

const begin = (id: number, type: Job["type"], work: (abort: AbortController) => Promise<void>): void => {
  const abort = new AbortController()
  const done = work(abort)
    .then(
      () => undefined,
      (error: unknown) => failureOf(type, error),
    )
    .then((failure) => {
      jobs.delete(id)
      notify({ type: "end", id, failure })
    })
  jobs.set(id, { abort, done })
}

const obey = (order: Order): void => {
  if (closing) return
  if (order.type === "kill") return jobs.get(order.id)?.abort.abort()
  if (order.type !== "adopt") return begin(order.id, order.type, (abort) => perform(order.id, order, abort))
  for (const sandbox of order.live)
    begin(sandbox.id, "launch", ({ signal }) =>
      supervise(sandbox, exitOf(sandbox, signal), signal).finally(() => release(sandbox.id)),
    )
  signalAll(order.live, "SIGCONT")
  notify({ type: "paused", paused: false })
}

const shutDown = async (): Promise<void> => {
  closing = true
  for (const { abort } of jobs.values()) abort.abort()
  await Promise.all([...jobs.values()].map(({ done }) => done))
  await Promise.all([closeHelpers(), starter?.close(), removeTrees([home])])
  withOwnRights(cgroups.close)
  // Not process.exit, which can wait for ever on a compiler thread that is waiting for this one.
  process.kill(process.pid, "SIGKILL")
}

/** Whatever the server's own parent left open would otherwise pass into every sandbox. */
const closeInheritedDescriptors = (): void => {
  for (const name of fs.readdirSync("/proc/self/fdinfo")) {
    const info = `/proc/self/fdinfo/${name}`
    const flags = fs.existsSync(info) && /^flags:\s*(\d+)/m.exec(fs.readFileSync(info, "utf8"))?.[1]
    if (flags && Number(name) > 2 && (parseInt(flags, 8) & CLOSE_ON_EXEC) === 0) fs.closeSync(Number(name))
  }
}

// It ends by a signal, which would write nothing. Node 20 has no such cache.
module.flushCompileCache?.()
closeInheritedDescriptors()
process.umask(0o022)
const cgroups = openCgroups(home, controllers.split(",").filter(Boolean))
const owner = sandboxOwner()
if (owner) {
  process.setgroups?.([])
  process.setgid?.(owner.gid)
  process.seteuid?.(owner.uid)
}
prepareStatus(home)
const starter = openStarter(home)
const monitor = startMonitor(home, cgroups.readMemory, (paused) => notify({ type: "paused", paused }))
// Not "disconnect", which Node withholds for ever if the server dies while a socket is being handed over.
process.stdin.resume().on("close", () => void shutDown())
process.on("message", obey)
notify({ type: "ready" })
