/** A container is a host folder with its own copy of the image. Each supervisor is one run of Apptainer on it. */
import * as fs from "node:fs"
import { join } from "node:path"
import { Effect, type Scope, Semaphore } from "effect"
import { GRADER_HOME } from "../core/defaults.ts"
import { refuse, tryPromise, trySync } from "../core/errors.ts"
import { perlCommand } from "../core/ids/perl.ts"
import { isWithin } from "../core/paths.ts"
import { MiB } from "../core/resources/rules.ts"
import type { Container, Create, Grader, Supervisor } from "../core/runtime.ts"
import type { Limits, SandboxError } from "../core/sandbox.ts"
import { shellWords } from "../core/shell/scripts.ts"
import { enterArgs } from "../host/enter.ts"
import { filesOf, sharedIn } from "../host/layout.ts"
import { type Apptainer, type Bind, execCommand, TOOLS } from "./command.ts"
import { type Monitor, processLimit } from "./monitor.ts"
import { copyRoot, prepareRoot } from "./root.ts"
import { startSupervisor } from "./supervisor.ts"

/** What the containers of one backend share. */
export interface Host {
  readonly apptainer: Apptainer
  readonly home: string
  readonly monitor: Monitor
  /** Removes a folder in the background. */
  readonly remove: (folder: string) => Effect.Effect<unknown>
  /** Linux counts a sandbox's processes apart from the user's others. */
  readonly countsProcesses: boolean
}

export interface Shape {
  readonly imageBytes: number
  readonly limits: Limits
  readonly mounts: ReadonlyArray<Bind>
}

export const seccompFile = (home: string): string => join(home, "seccomp.json")

const ROOT = { uid: 0, gid: 0, groups: [], home: "/root" }
/** Gives enter.pl the descriptors that it expects. */
const OPEN_FILTER = ["sh", "-c", 'exec "$@" 3>/dev/null 4<"$0" 5</dev/null']
const MEMORY_FOR_SHELLS = 16 * MiB
const APPTAINERS_VARIABLES = "${!APPTAINER_@} ${!SINGULARITY_@} HOME LANG LD_LIBRARY_PATH PROMPT_COMMAND PS1"

/** A new folder whose root `fill` has made. It is removed after the scope closes. */
const newFolder = ({ home, remove }: Host, fill: (root: string) => Promise<unknown>) =>
  Effect.acquireRelease(
    trySync(() => fs.mkdtempSync(join(home, "sandbox-"))),
    remove,
  ).pipe(Effect.tap((folder) => Effect.uninterruptible(tryPromise(() => fill(filesOf(folder))))))

export const createContainer = Effect.fnUntraced(function* (
  host: Host,
  shape: Shape,
  fill: (root: string) => Promise<unknown>,
): Effect.fn.Return<Container, SandboxError, Scope.Scope> {
  const { apptainer, home, monitor } = host
  const { limits, mounts } = shape
  const shared = sharedIn(home)
  const folder = yield* newFolder(host, fill)
  const root = filesOf(folder)
  const running = new Set<Supervisor>()
  const volumes = new Map<Grader, Array<Bind>>()
  // A start changes the files, so none may happen during a copy.
  const inTurn = Semaphore.makeUnsafe(1).withPermits(1)
  let agent: Supervisor | undefined

  const ulimit = [
    `-c 0 -f ${Math.ceil(monitor.limitOn("disk", limits) / 1024)}`,
    `-d ${Math.ceil((monitor.limitOn("memory", limits) + MEMORY_FOR_SHELLS) / 1024)}`,
  ].join(" ")
  // Without SHELL, bash would look its user up, through whatever modules the image names.
  const envWith = (processes: number) => ({
    PATH: TOOLS,
    SHELL: "/bin/bash",
    SANDBOX_ULIMIT: host.countsProcesses ? `${ulimit} -u ${processes}` : ulimit,
  })

  /** A private folder that lies in another is a plain folder there. */
  const volumesOf = (grader: Grader): Array<Bind> => {
    const { privateFolders } = grader
    if (privateFolders.includes("/")) throw new Error("Nothing can be mounted on /. Use another folder")
    if (!volumes.has(grader)) {
      const base = join(folder, `private-${volumes.size}`)
      for (const path of privateFolders) fs.mkdirSync(base + path, { recursive: true })
      const outermost = privateFolders.filter((path) => !privateFolders.some((up) => up !== path && isWithin(path, up)))
      volumes.set(
        grader,
        [...new Set(outermost)].map((target) => ({ source: base + target, target, readOnly: false })),
      )
    }
    return volumes.get(grader)!
  }

  const start = (command: () => ReadonlyArray<string>): Effect.Effect<Supervisor, SandboxError> =>
    trySync(command).pipe(
      Effect.flatMap((line) => startSupervisor(line, monitor, { ...shape, folder })),
      Effect.tap((supervisor) => Effect.sync(() => running.add(supervisor))),
      Effect.uninterruptible,
      inTurn,
    )

  const attach: Container["attach"] = (grader) =>
    start(() => {
      const tools = { source: shared.imageTools, target: TOOLS, readOnly: true }
      const binds = [tools, ...(grader ? volumesOf(grader) : mounts)]
      const variables = Object.entries(envWith(processLimit(limits))).map((pair) => pair.join("="))
      const script = `unset ${APPTAINERS_VARIABLES}; export ${shellWords(variables)}; mkdir ${GRADER_HOME.path}
exec bash --norc ${TOOLS}/supervisor ${grader ? "cold" : "warm"}`
      prepareRoot(root, binds)
      const filter = ["--security", `seccomp:${seccompFile(home)}`]
      return execCommand(apptainer, root, binds, [`${TOOLS}/bash`, "--norc", "-c", script], filter)
    }).pipe(Effect.tap((supervisor) => Effect.sync(() => void (agent = grader ? undefined : supervisor))))

  /** Apptainer can join all of a container or none of it, and a grader needs mounts of its own. */
  const attachBeside = Effect.fnUntraced(function* (grader: Grader) {
    if (!apptainer.hasRoot) return yield* refuse("Without user namespaces, no grader can join the agent's processes")
    const pid = yield* agent?.hostPid ?? refuse("The agent's processes have ended")
    return yield* start(() => [
      ...OPEN_FILTER,
      shared.filter,
      ...perlCommand(shared.enter),
      `beside=${pid}`,
      ...enterArgs({
        user: ROOT,
        lastId: 0,
        role: "beside",
        scopesSignals: false,
        folders: [],
        binds: volumesOf(grader).map(({ source, target }) => ({ volume: source, path: target, readOnly: false })),
        hidden: mounts.map(({ target }) => target),
        // It shares the agent's count.
        env: envWith(2 * processLimit(limits)),
        run: [`${TOOLS}/bash`, "--norc", `${TOOLS}/supervisor`, "cold"],
      }),
    ])
  })

  const stop = Effect.suspend(() => Effect.forEach(running, ({ kill }) => kill, { concurrency: "unbounded" })).pipe(
    Effect.map(() => running.clear()),
  )
  yield* Effect.addFinalizer(() => stop)

  const copyOf = (original: string): Create => createContainer(host, shape, (to) => copyRoot(apptainer, original, to))

  return {
    attach,
    attachBeside,
    attachWithin: () => refuse("The apptainer backend has one user"),
    stop,
    snapshot: inTurn(newFolder(host, (to) => copyRoot(apptainer, root, to))).pipe(
      Effect.map((saved) => copyOf(filesOf(saved))),
    ),
    clone: inTurn(copyOf(root)),
    seed: (_, files) => Effect.succeed(files),
  }
})
