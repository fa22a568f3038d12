/** A container is a host folder, which outlives the supervisors that are started on it. */
import { join } from "node:path"
import { Effect, type Scope, Semaphore } from "effect"
import { refuse, tryPromise, trySync } from "../core/errors.ts"
import { handOverScript, isWithin } from "../core/paths.ts"
import type { Container, Create, Grader } from "../core/runtime.ts"
import type { SandboxError, SandboxFile } from "../core/sandbox.ts"
import { remoteShell } from "../core/shell/shell.ts"
import { find, stackOf } from "../images/links.ts"
import { identityIn } from "../host/image.ts"
import type { Launched, Launcher } from "./launcher.ts"
import { filesOf, type System, TOOLS } from "../host/layout.ts"
import { type GraderPlan, planLaunch, type Shape, volumeOf } from "./plan.ts"
import { peekFile, placeFiles } from "./root.ts"

/** What the containers of one backend share. */
export interface Host {
  readonly home: string
  readonly launcher: Launcher
  readonly system: System
}

const ROOT: Grader = { user: "0:0", privateFolders: [] }
const HAND_OVER_LIMITS = { timeoutMs: 120_000, maxOutputBytes: 1000 }
/** A file's time may lag the clock by so much. */
const CLOCK_TICK_MS = 1000

let folders = 0

/** The path of a new folder in the backend's own, which is removed after the scope closes. */
const reserveFolder = ({ home, launcher }: Host): Effect.Effect<string, never, Scope.Scope> =>
  Effect.acquireRelease(
    Effect.sync(() => join(home, String(folders++))),
    (folder) => Effect.sync(() => launcher.remove(folder)),
  )

/** `isLive` says that processes may change the files meanwhile. */
const copyFolder = Effect.fnUntraced(function* (host: Host, original: string, isLive: boolean) {
  const { mounts, links } = host.system
  const system = [...mounts, ...Object.entries(links).flatMap(([path, target]) => ["--symlink", target, path])]
  const folder = yield* reserveFolder(host)
  yield* host.launcher.copy(original, folder, isLive ? system : undefined)
  return folder
}, Effect.uninterruptible)

/** The index of the private folder that holds all the files and overlaps no other, or -1. */
const privateFolderOf = ({ privateFolders }: Grader, files: ReadonlyArray<SandboxFile>): number =>
  privateFolders.findIndex(
    (folder, index) =>
      files.every(({ path }) => path.startsWith(`${folder}/`)) &&
      !privateFolders.some((other, at) => at !== index && (isWithin(other, folder) || isWithin(folder, other))),
  )

const containerIn = Effect.fnUntraced(function* (
  host: Host,
  shape: Shape,
  folder: string,
  createdAt: number,
): Effect.fn.Return<Container, never, Scope.Scope> {
  const { home, system, launcher } = host
  const running = new Set<Launched>()
  const plans = new Map<Grader, GraderPlan>()
  // No process may start while the files of a stopped container are copied.
  const whileStopped = Semaphore.makeUnsafe(1).withPermits(1)
  let agent: Launched | undefined

  const planFor = (grader: Grader): GraderPlan => {
    const plan = plans.get(grader) ?? {
      user: identityIn(shape.image?.stack ?? stackOf(home), grader.user),
      privateFolders: grader.privateFolders,
      volumes: join(folder, `private-${plans.size}`),
    }
    plans.set(grader, plan)
    return plan
  }

  const launch = (grader?: Grader, beside?: Launched, asGuest = false) =>
    Effect.gen(function* () {
      const plan = yield* trySync(() =>
        planLaunch(home, system, folder, shape, grader && { ...planFor(grader), beside: beside?.id, asGuest }),
      )
      const launched = yield* launcher.launch(plan)
      running.add(launched)
      if (!grader) agent = launched
      return launched
    }).pipe(Effect.uninterruptible, whileStopped)

  const stop = Effect.suspend(() => Effect.forEach(running, ({ kill }) => kill, { concurrency: "unbounded" })).pipe(
    Effect.map(() => running.clear()),
  )
  yield* Effect.addFinalizer(() => stop)

  const copy: Effect.Effect<string, SandboxError, Scope.Scope> = Effect.suspend(() => {
    const copying = Effect.suspend(() => copyFolder(host, folder, running.size > 0))
    return running.size > 0 ? copying : whileStopped(copying)
  })
  const openIn = (copy: string): Create => containerIn(host, shape, copy, createdAt)

  /** Root lets the agent's user write the task's files. */
  const handOver = Effect.fnUntraced(function* (workdir: string, files: ReadonlyArray<SandboxFile>) {
    const root = remoteShell({ workdir: "/", env: { PATH: TOOLS }, connect: launch(ROOT, agent) })
    const script = handOverScript(
      workdir,
      files.map(({ path }) => path),
    )
    const running = root.run(`owner=${shape.user.uid}:${shape.user.gid}; ${script}`, HAND_OVER_LIMITS)
    const { exitCode, output } = yield* Effect.ensuring(running, root.disconnect)
    if (exitCode !== 0) yield* refuse(`The task's files cannot be written: ${output.trim()}`)
  })

  return {
    attach: launch,
    attachBeside: (grader) => launch(grader, agent),
    attachWithin: (user) => launch({ user, privateFolders: [] }, agent, true),
    stop,
    // An overlay makes its own copy of every folder above a change.
    unchangedBefore: shape.image && createdAt - CLOCK_TICK_MS,
    snapshot: Effect.map(copy, (saved) => Effect.flatMap(copyFolder(host, saved, false), openIn)),
    clone: Effect.flatMap(copy, openIn),
    // With an image, the agent's shell writes them, since the image's links lead to its own files only from inside.
    seed: (workdir, files) => {
      if (shape.image?.isSeeded) return Effect.succeed([])
      if (shape.image) {
        const isReady = shape.user.uid === 0 || (files.length === 0 && find(shape.image.stack, workdir) !== undefined)
        return isReady ? Effect.succeed(files) : Effect.as(handOver(workdir, files), files)
      }
      const covered = [...system.mountPoints, ...Object.keys(system.links), ...shape.mounts.map(({ target }) => target)]
      const placing = tryPromise(() => placeFiles(filesOf(folder), files, workdir, covered))
      return Effect.as(Effect.uninterruptible(placing), [])
    },
    peek: ({ privateFolders }, path, maxBytes) =>
      shape.image || [...system.mountPoints, ...privateFolders].some((mount) => isWithin(path, mount))
        ? undefined
        : peekFile(filesOf(folder), path, maxBytes),
    preload: (grader, given) => {
      const index = privateFolderOf(grader, given)
      // The files would be root's, and must be the grader's own.
      if (index < 0 || (shape.image && planFor(grader).user.uid !== 0)) return Effect.succeed(false)
      const files = given.map((file) => ({ ...file, path: file.path.slice(grader.privateFolders[index]!.length) }))
      const placing = tryPromise(() => placeFiles(volumeOf(planFor(grader), index), files))
      return Effect.isSuccess(Effect.uninterruptible(placing))
    },
  }
})

export const createContainer = (host: Host, shape: Shape): Create =>
  Effect.flatMap(reserveFolder(host), (folder) => containerIn(host, shape, folder, Date.now()))
