/** A `Shell` on anything that can start the supervisor and attach to its standard input and output. */
import { posix } from "node:path"
import { Effect } from "effect"
import { KILLED } from "../defaults.ts"
import { awakeMs, CORES } from "../clock.ts"
import { collectOutput } from "../output.ts"
import { FileError, SandboxError, type Shell } from "../sandbox.ts"
import {
  NO_PROCESSES_SCRIPT,
  preludeScript,
  READ_BASHRC,
  readScript,
  REFUSALS,
  restoreScript,
  SAVE_SCRIPT,
  STATE_ENDS,
  STATE_STARTS,
  withBashrc,
  withStdin,
  writeScript,
} from "./scripts.ts"
import { type Link, type Reply, type Request, Session } from "./session.ts"

export interface ShellOptions {
  readonly workdir: string
  readonly env: Readonly<Record<string, string>>
  /** The kept shell starts from ~/.bashrc, and so does a fresh command that asks. */
  readonly readsBashrc?: boolean
  /** The sandbox's own limit, if it has one. */
  readonly cpus?: number | undefined
  /** Starts a supervisor on the sandbox's files: on first use, and again whenever one is lost. */
  readonly connect: Effect.Effect<Link, SandboxError>
}

export interface ShellState {
  /** Empty for a shell that is as it started. */
  readonly script: string
  /** The next command must say that the shell has restarted. */
  readonly lost: boolean
}

export interface RemoteShell extends Shell {
  /** Ends every process. The next call starts again on the same files. */
  readonly disconnect: Effect.Effect<void>
  /** The kept shell's directory, variables, functions, aliases, traps and options. */
  readonly save: Effect.Effect<ShellState, SandboxError>
  /** The ids of the topmost processes that commands have left running. Undefined if they have left nothing. */
  readonly processes: Effect.Effect<ReadonlyArray<string> | undefined, SandboxError>
  /** Only for a shell in which nothing has run. Its first kept command pays for it. */
  readonly restore: (state: ShellState) => void
}

const FILE_TIMEOUT_MS = 30_000
const STATE_LIMITS = { timeoutMs: FILE_TIMEOUT_MS, maxOutputBytes: 2 ** 24 }
const ORDINARY_WAIT_MS = 500
const TIMED_OUT = 124

/** The end of a message such as "head: cannot open 'x': Permission denied" names the cause. */
const refusal = (path: string, { status }: Reply, output: string): FileError => {
  const cause = REFUSALS[status?.exitCode ?? 0] ?? /: ([^:\n]+)\n(#\d+\n)?$/.exec(output)?.[1]
  return new FileError({ message: `${path}: ${cause ?? "The operation did not finish"}` })
}

const refuseNul = (path: string): Effect.Effect<void, FileError> =>
  path.includes("\0") ? Effect.fail(new FileError({ message: "A path cannot hold a NUL character" })) : Effect.void

export const remoteShell = ({ workdir, env, readsBashrc, cpus = CORES, connect }: ShellOptions): RemoteShell => {
  let session: Session | undefined
  let deaths = 0
  let stateLost = false
  let used = false
  let inherited = ""
  let waited = 0
  /** When the operation under way was asked for. */
  let askedAt: number | undefined

  const disconnect = Effect.suspend(() => {
    if (!session) return Effect.void
    const { link } = session
    session = undefined
    deaths = 0
    inherited = ""
    stateLost = true
    return Effect.uninterruptible(link.kill)
  })

  /** A fresh command runs the prelude too, in a subshell. */
  const preludeFor = (link: Link): string =>
    preludeScript(workdir, { ...env, ...link.env }) + (readsBashrc ? `; ((BASH_SUBSHELL)) || { ${READ_BASHRC}; }` : "")

  const reconnect = disconnect.pipe(
    Effect.andThen(connect),
    Effect.map((link) => (session = new Session(link, preludeFor(link), Math.min(cpus, CORES)))),
    Effect.uninterruptible,
  )

  /** Drops a supervisor that has died. A command can bring one down, so that is an error only if its link says so. */
  const check = Effect.suspend(() => {
    if (!session) return Effect.void
    const { alive, link } = session
    const known = link.failure?.()
    if (alive && !known) return Effect.void
    return Effect.flatMap(disconnect, () => {
      const failure = link.failure?.() ?? known
      return failure ? Effect.fail(failure) : Effect.void
    })
  })

  const attempt = Effect.fnUntraced(function* (request: Request) {
    yield* check
    const reply = yield* (session ?? (yield* reconnect)).exchange(request)
    yield* check
    return reply
  })

  const exchange = Effect.fnUntraced(
    function* (request: Request) {
      const start = (askedAt = awakeMs())
      const first = yield* attempt(request)
      const reply = first.started ? first : yield* attempt(request)
      waited += awakeMs() - start - reply.usedMs
      if (!reply.started)
        return yield* new SandboxError({ cause: "no_shell", message: "The sandbox's shell does not answer" })
      if (reply.stopped !== "starved" || reply.status?.exitCode !== undefined) return reply
      return yield* new SandboxError({ cause: "starved", message: "The machine is too busy for a command to finish" })
    },
    Effect.ensuring(Effect.sync(() => void (askedAt = undefined))),
  )

  const waitedMs = (): number => waited + (askedAt === undefined ? 0 : awakeMs() - askedAt - (session?.usedMs ?? 0))

  const run: Shell["run"] = Effect.fnUntraced(function* (
    command,
    { timeoutMs, maxOutputBytes, fresh, bashrc, stdin, onIdle, terminal },
  ) {
    if (inherited && !fresh) {
      const script = restoreScript(Object.keys(env), inherited)
      inherited = ""
      stateLost = (yield* run(script, STATE_LIMITS)).restarted
    }
    const output = collectOutput(maxOutputBytes, terminal)
    const fed = stdin === undefined ? command : withStdin(command, stdin)
    const { status, stopped, elapsedMs, usedMs } = yield* exchange({
      shell: fresh ? "fresh" : "kept",
      command: readsBashrc && fresh && bashrc ? withBashrc(fed) : fed,
      timeoutMs,
      onOutput: output.push,
      onIdle,
    })
    const timedOut = stopped !== undefined && status?.exitCode === undefined
    const restarted = !fresh && (stateLost || status?.deaths !== deaths)
    if (!fresh) {
      used = true
      stateLost = false
      deaths = session ? (status?.deaths ?? 0) : 0
    }
    const exitCode = timedOut ? TIMED_OUT : (status?.exitCode ?? KILLED)
    const starved = elapsedMs - usedMs > Math.max(ORDINARY_WAIT_MS, usedMs)
    return { output: output.text(), exitCode, timedOut, restarted, ...(starved && { starved }) }
  })

  const runFileScript = Effect.fnUntraced(function* (command: string, maxBytes: number) {
    const chunks: Array<Buffer> = []
    let room = maxBytes
    const onOutput = (chunk: Buffer): void => {
      if (room > 0) chunks.push(chunk)
      room -= chunk.length
    }
    const timeoutMs = FILE_TIMEOUT_MS + command.length / 1000
    const reply = yield* exchange({ shell: "own", command, timeoutMs, onOutput })
    return { reply, done: reply.status?.exitCode === 0 && session !== undefined, bytes: Buffer.concat(chunks) }
  })

  const read: Shell["read"] = Effect.fnUntraced(function* (path, maxBytes) {
    yield* refuseNul(path)
    const script = readScript(posix.resolve(workdir, path), Math.min(maxBytes + 1, Number.MAX_SAFE_INTEGER))
    const { reply, done, bytes } = yield* runFileScript(script, maxBytes + 1)
    if (!done) return yield* refusal(path, reply, bytes.subarray(-200).toString())
    if (bytes.length <= maxBytes) return bytes
    return yield* new FileError({ message: `${path}: File is larger than the limit of ${maxBytes} bytes` })
  })

  const write: Shell["write"] = Effect.fnUntraced(function* (files) {
    if (files.length === 0) return
    for (const { path } of files) yield* refuseNul(path)
    const { reply, done, bytes } = yield* runFileScript(writeScript(workdir, files), 2 ** 16)
    if (done) return
    const output = bytes.toString()
    const failed = files[Number(/#(\d+)\n$/.exec(output)?.[1] ?? 0)]
    return yield* refusal(failed?.path ?? workdir, reply, output)
  })

  const processes = Effect.suspend(() =>
    session
      ? Effect.map(runFileScript(NO_PROCESSES_SCRIPT, 2 ** 16), ({ done, bytes }) =>
          done ? undefined : (bytes.toString().match(/^\d+$/gm) ?? []),
        )
      : Effect.undefined,
  )

  const save = Effect.gen(function* () {
    if (!used || !session) return { script: inherited, lost: stateLost }
    const { output, restarted } = yield* run(SAVE_SCRIPT, STATE_LIMITS)
    stateLost = restarted
    const script = output.slice(output.indexOf(STATE_STARTS), output.lastIndexOf(STATE_ENDS))
    const whole = script.startsWith(STATE_STARTS) && Buffer.byteLength(output) < STATE_LIMITS.maxOutputBytes
    return whole && output.includes(STATE_ENDS) ? { script, lost: restarted } : { script: "", lost: true }
  })

  const restore = ({ script, lost }: ShellState): void => {
    inherited = script
    stateLost = lost
  }

  return { run, read, write, waitedMs, disconnect, processes, save, restore }
}
