/** Starts one supervisor, in its cgroups: by bubblewrap, or for an image by assets/enter.pl. */
import { once } from "node:events"
import * as fs from "node:fs"
import { Socket } from "node:net"
import { join } from "node:path"
import { text } from "node:stream/consumers"
import { KILLED } from "../core/defaults.ts"
import { spawnAsOwner, spawnAsSelf } from "../core/ids/owner.ts"
import { perlCommand } from "../core/ids/perl.ts"
import { shellQuote, shellWords } from "../core/shell/scripts.ts"
import { filesOf } from "../host/layout.ts"
import { sandboxOwner } from "../core/host.ts"
import { liveRoot } from "./live-root.ts"
import { repairRoot } from "./repair.ts"
import type { Launch, Pids, Skeleton } from "./messages.ts"
import { kill, orNothing, type ProcessId, processOf, signal } from "../host/processes.ts"
import { type Child, type Starter, StartKilled, userNamespace } from "./starter.ts"
import { readStatus } from "./status.ts"

export interface Started extends Pids {
  readonly input: Socket
  readonly output: Socket
  /** Unless something has killed it, `outer` exits only after the supervisor and all that it started have. */
  readonly exit: Promise<unknown>
}

export interface StartOptions {
  readonly bwrap: string
  readonly starter: Starter | undefined
  readonly cgroupFiles: ReadonlyArray<string>
  readonly ulimit: string
  readonly processes: number | undefined
  readonly statusFile: string
  readonly beside: Pids | undefined
  /** Cuts the start short. */
  readonly abort: AbortSignal
}

/** The part of a start that differs with the kind of root. */
interface Program {
  /** Bubblewrap's whole command, or the arguments of the script `enter`. */
  readonly words: ReadonlyArray<string>
  readonly enter?: string
  readonly cwd: string
  readonly isIntact?: ((root: string) => boolean) | undefined
}

const onHost = (launch: Launch, skeleton: Skeleton, { bwrap, ulimit, beside }: StartOptions): Program => {
  const root = filesOf(launch.folder)
  const live = beside && liveRoot(root, skeleton)
  if (!live) repairRoot(root, skeleton)
  const words = [
    [bwrap, "--json-status-fd", "3", "--seccomp", "4", "--setenv", "SANDBOX_ULIMIT", ulimit],
    live ? live.args : ["--unshare-net", "--bind", root, "/"],
    launch.args,
  ].flat()
  return { words, cwd: "/", isIntact: live?.isIntact }
}

/** It runs in the folder of the image's layers, which then need not be reachable by its path. `volatile` spares a sync of the disk. */
const onImage = (
  { folder, args }: Launch,
  { image, layer, enter }: Extract<Launch["root"], { image: unknown }>,
  { ulimit, processes, beside }: StartOptions,
): Program => {
  const newRoot = (): Array<string> => {
    const [upper, merged, work] = [filesOf(folder), join(folder, "merged"), fs.mkdtempSync(join(folder, "work-"))]
    for (const path of [upper, merged]) fs.mkdirSync(path, { recursive: true })
    const overlay = `lowerdir=${[layer, ...image.layers].join(":")},upperdir=${upper},workdir=${work},userxattr,volatile`
    return [`root=${merged}`, `overlay=${overlay}`, `processes=${processes ?? ""}`]
  }
  const root = beside ? [`beside=${beside.init.pid}`] : newRoot()
  return { words: [...root, `env=SANDBOX_ULIMIT=${ulimit}`, ...args], enter, cwd: image.folder }
}

/** Root binds what the owner cannot reach, in a mount namespace of this launch alone, and then becomes the owner. */
const staging = ({ staged }: Launch): Array<string> => {
  const owner = sandboxOwner()
  if (!owner || staged.length === 0) return []
  const mounts = staged.map((paths) => `mount -n --rbind ${shellWords(paths)}`)
  const become = ["setpriv", `--reuid=${owner.uid}`, `--regid=${owner.gid}`, "--clear-groups"]
  return ["unshare", "-m", "sh", "-ec", [...mounts, 'exec "$@"'].join("\n"), "sh", ...become]
}

/** Bubblewrap runs in an outer user namespace, which a grader can later join. */
const outerNamespaces = (beside: Pids | undefined): Array<string> =>
  beside
    ? ["nsenter", "--preserve-credentials", "-t", `${beside.outer.pid}`, "-U", `--net=/proc/${beside.init.pid}/ns/net`]
    : ["unshare", "-Ur"]

/** A chain of programs, each of which becomes the next. It enters the cgroups, and opens the program's descriptors. */
const chainOf = ({ filter }: Launch, { words, enter }: Program, { cgroupFiles, statusFile }: StartOptions) => {
  const script = [
    ...cgroupFiles.map((file) => `echo 0 >${shellQuote(file)}`),
    // If the host runs out of memory, a sandbox goes before the server does.
    "echo 1000 >/proc/self/oom_score_adj || :",
    `exec "$@" 3>>${shellQuote(statusFile)} 4<${shellQuote(filter)}${enter ? "" : " 5<&-"}`,
  ]
  return ["sh", "-ec", script.join("\n"), "sh", ...(enter ? perlCommand(enter) : []), ...words]
}

/** Under the starter, unless there is none or the start needs root. */
const startChild = async (launch: Launch, program: Program, options: StartOptions): Promise<Child> => {
  const [{ enter, cwd }, { starter, beside, statusFile }] = [program, options]
  const [stage, chain] = [staging(launch), chainOf(launch, program, options)]
  const command = enter ? chain : [...outerNamespaces(beside), ...chain]
  // This process works as the owner, as the starter does.
  if (starter && stage.length === 0 && orNothing(() => fs.statSync(`${cwd}/.`))) {
    const rest = beside && !enter ? [`network=${beside.init.pid}`, "--", ...chain] : ["--", ...command]
    return starter.start([`status=${statusFile}`, `cwd=${cwd}`, ...rest])
  }
  const child = (stage.length > 0 ? spawnAsSelf : spawnAsOwner)([...stage, ...command], {
    stdio: ["pipe", "pipe", "pipe", "ignore", "ignore", enter ? await userNamespace() : "ignore"],
    cwd,
    detached: true,
  })
  const exit = once(child, "exit").then(() => child.exitCode ?? KILLED)
  const [input, output, errors] = child.stdio ?? []
  if (!(input instanceof Socket && output instanceof Socket && errors instanceof Socket && child.pid))
    throw new StartKilled(String(await exit.catch(String)))
  return { ...processOf(child.pid), input: input.on("error", () => {}), output, errors, exit }
}

const idOf = ({ pid, started }: ProcessId): ProcessId => ({ pid, started })

export const start = async (launch: Launch, options: StartOptions): Promise<Started> => {
  const { statusFile, beside, abort } = options
  fs.mkdirSync(launch.folder, { recursive: true })
  for (const volume of launch.volumes) if (fs.mkdirSync(volume, { recursive: true })) fs.chmodSync(volume, 0o777)
  const { root } = launch
  const program = "image" in root ? onImage(launch, root, options) : onHost(launch, root.skeleton, options)
  if (abort.aborted) throw new StartKilled("it was killed")

  const child = await startChild(launch, program, options)
  const { input, output, errors, exit, dismiss } = child
  // The whole group: a child that bubblewrap has just made would wait for it for ever, and hold our pipes.
  const killGroup = (): void => {
    kill(child)
    signal(-child.pid, "SIGKILL")
  }
  if (abort.aborted) killGroup()
  abort.addEventListener("abort", killGroup)
  const cause = text(errors).catch(String)
  const findInit = () => idOf(processOf(readStatus(statusFile)["child-pid"] ?? 0))
  try {
    const ended = await Promise.race([once(output, "data"), exit])
    if (typeof ended === "number") {
      killGroup()
      input.destroy()
      throw ended === KILLED ? new StartKilled("it was killed") : new Error((await cause).trim() || "its shell ended")
    }
    const init = findInit()
    if (program.isIntact?.(`/proc/${init.pid}/root`) === false) throw new Error("its files changed while it started")
    errors.destroy()
    // An agent lives long, and a process that only waits for it would be an eighth of its memory or more.
    return dismiss && launch.role === "agent" && !beside
      ? { outer: init, init, input, output, exit: dismiss(init) }
      : { outer: idOf(child), init, input, output, exit }
  } catch (error) {
    kill(findInit())
    killGroup()
    await exit
    for (const stream of [input, output, errors]) stream.destroy()
    throw error
  } finally {
    abort.removeEventListener("abort", killGroup)
  }
}
