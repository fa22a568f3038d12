/** Finds out, in the server, whether anything but its own commands has harmed a sandbox. */
import { spawnSync } from "node:child_process"
import type { Socket } from "node:net"
import { join } from "node:path"
import { KILLED } from "../core/defaults.ts"
import { PATH } from "../core/host.ts"
import { asNamespaceRoot } from "../core/ids/map.ts"
import { diskSpace, fieldOf, memoryLimitOf, readOrEmpty } from "../core/resources/machine.ts"
import { fairShare, MiB, type Verdict, verdictOnHurt } from "../core/resources/rules.ts"
import { SandboxError } from "../core/sandbox.ts"
import { shellWords } from "../core/shell/scripts.ts"
import { duCommand, FULL_BELOW } from "../host/du.ts"
import { oomEvents, peakMemory } from "./limits.ts"
import type { Running } from "./messages.ts"
import { orNothing, wasKilled } from "../host/processes.ts"
import { exhaustedSince, readStatus, statusFile } from "./status.ts"

const LOST: Verdict = { cause: "lost", message: "The sandbox was killed from outside" }

const machineOomKills = (): number => fieldOf(readOrEmpty("/proc/vmstat"), "oom_kill")

/** It blocks the server, but only for a sandbox that has met a full disk, and the launcher may not have seen that yet. */
const onFullDisk = (home: string, { launch }: Running): Verdict => {
  const space = diskSpace(home)
  const measure = (): number => {
    const script = (["-B1", "--inodes"] as const).map((unit) => shellWords(duCommand(unit, [launch.folder]))).join("\n")
    const [program = "", ...args] = asNamespaceRoot(["sh", "-c", script])
    const { stdout } = spawnSync(program, args, { env: { PATH }, cwd: "/", timeout: 2000 })
    const [bytes = 0, files = 0] = (String(stdout).match(/^\d+/gm) ?? []).map(Number)
    return Math.max(bytes, files * space.perFile)
  }
  const used = launch.role === "agent" ? measure() : 0
  return verdictOnHurt("disk", used, fairShare(space, used, (launch.limits.diskMb ?? Infinity) * MiB))
}

/** Linux has killed one of its processes for the sake of the whole. */
const onOomKill = ({ launch }: Running, cgroup: string): Verdict => {
  const total = memoryLimitOf(join(cgroup, ".."))
  const share = fairShare({ total, free: 0 }, total, (launch.limits.memoryMb ?? Infinity) * MiB)
  return verdictOnHurt("memory", launch.role === "agent" ? peakMemory(cgroup) : 0, share)
}

/** Gives the sandbox's `Link.failure`. Each call covers the time since the one before. */
export const failureCheck = (home: string, running: Running, input: Socket, output: Socket) => {
  const { cgroup } = running.memory
  let checkedAt = Date.now()
  let sent = 0
  let oom = { kills: cgroup ? 0 : machineOomKills(), atOwnLimit: 0 }

  const verdict = (ended: boolean, thorough: boolean): Verdict | undefined => {
    // Requests go out only for an operation, so one has run if any has.
    const [since, operated, before] = [checkedAt, input.bytesWritten > sent, oom]
    ;[checkedAt, sent] = [Date.now(), input.bytesWritten]
    // The check after the next operation will see a kill that this one passes over.
    if (!operated && !ended && !thorough) return undefined
    if (cgroup) oom = oomEvents(cgroup, before)
    else if ((operated || ended) && exhaustedSince(home, "memory", since)) oom = { ...oom, kills: machineOomKills() }
    const oomKilled = oom.kills > before.kills
    const metFullDisk = operated && (exhaustedSince(home, "disk", since) || diskSpace(home).free < FULL_BELOW)
    if (!ended && !oomKilled && !metFullDisk) return undefined

    // Its output can end before the starter has written its exit code, but it is reaped only after that.
    const killed = running.outer.pid === running.init.pid ? wasKilled(running.init) : undefined
    const status = readStatus(statusFile(home, running.id))
    if (status.verdict) return status.verdict
    if (metFullDisk) return onFullDisk(home, running)
    if (oomKilled && oom.atOwnLimit > before.atOwnLimit) return undefined
    if (oomKilled) return cgroup ? onOomKill(running, cgroup.path) : verdictOnHurt("memory", 0, 0)
    // No process inside can kill process 1, except through its memory limit, which an earlier call may have seen.
    return (killed ?? (status["exit-code"] ?? KILLED) === KILLED) && oom.atOwnLimit === 0 ? LOST : undefined
  }

  let failure: SandboxError | undefined
  let settled = false
  const check = (thorough = false): SandboxError | undefined => {
    if (settled) return failure
    const ended = output.readableEnded || output.destroyed || input.errored !== null
    const found = orNothing(() => verdict(ended, thorough))
    failure = found && new SandboxError(found)
    settled = found !== undefined || ended
    return failure
  }
  /** Checks for the last time. What happens after this is the server's own doing. */
  const settle = (otherwise?: SandboxError): void => {
    if (settled) return
    failure = check(true) ?? otherwise
    settled = true
  }
  return { check, settle }
}
