/** The launcher's side of assets/starter.pl, which gives each child its streams by connecting to a socket here. */
import { once } from "node:events"
import * as fs from "node:fs"
import { createServer, type Socket } from "node:net"
import { createInterface } from "node:readline"
import { KILLED } from "../core/defaults.ts"
import { fairTimer } from "../core/clock.ts"
import { findProgram, PATH } from "../core/host.ts"
import { openUserNamespace, spawnAsOwner } from "../core/ids/owner.ts"
import { perlCommand } from "../core/ids/perl.ts"
import { sharedIn } from "../host/layout.ts"
import { isAlive, kill, type ProcessId, processOf } from "../host/processes.ts"
import { FILTERED_ARCHITECTURES } from "../host/seccomp.ts"

const PATIENCE_MS = 30_000

/** The leader of a process group, with its standard streams. */
export interface Child extends ProcessId {
  readonly input: Socket
  readonly output: Socket
  readonly errors: Socket
  /** Gives the exit code as a shell would. */
  readonly exit: Promise<number>
  /** Kills it, and gives the exit of its own child, which lives on. Only a starter's children have this. */
  readonly dismiss?: (heir: ProcessId) => Promise<unknown>
}

/** The start did not fail by anything in the sandbox. */
export class StartKilled extends Error {}

export interface Starter {
  readonly start: (words: ReadonlyArray<string>) => Promise<Child>
  /** Ends it, and all that it has started. */
  readonly close: () => Promise<unknown>
}

interface Request {
  readonly sockets: Array<Socket>
  child?: ProcessId & Pick<Child, "exit">
  readonly resolve: (child: Child) => void
  readonly reject: (error: Error) => void
}

let sharedNamespace: Promise<number> | undefined

/** A descriptor of the user namespace, with the sandboxes' ids, in which theirs are made. */
export const userNamespace = (): Promise<number> => {
  sharedNamespace ??= openUserNamespace()
  sharedNamespace.catch(() => (sharedNamespace = undefined))
  return sharedNamespace
}

let opened = 0

/** One process. Only the order of its sockets says whose they are, so it must be given one request at a time. */
const connect = async (home: string, folder: number): Promise<Starter & { readonly isOpen: () => boolean }> => {
  const [ids, shared, address] = [await userNamespace(), sharedIn(home), `starter-${process.pid}-${opened++}`]
  const server = createServer()
  // A socket's path may not be longer than 107 bytes.
  await once(server.listen(`/proc/self/fd/${folder}/${address}`), "listening")
  const perl = spawnAsOwner([...perlCommand(shared.starter), address], {
    cwd: home,
    stdio: ["pipe", "pipe", "inherit", ids, ids, ids],
  })
  const watched = new Map<number, { readonly id: ProcessId; readonly end: (code: number) => void }>()
  const exitOf = (id: ProcessId) => new Promise<number>((end) => watched.set(id.pid, { id, end }))
  let request: Request | undefined

  /** It takes no more requests, and stays for the children that it has. */
  const retire = (): void => {
    server.close()
    perl.stdin?.destroy()
    for (const socket of request?.sockets ?? []) socket.destroy()
    request?.reject(new StartKilled("its starter has failed"))
    request = undefined
  }
  // Nothing else could tell how its children end.
  const gone = once(perl, "close")
    .catch(String)
    .then(() => {
      retire()
      for (const { id, end } of watched.values()) {
        kill(id)
        end(KILLED)
      }
    })

  const answer = (): void => {
    const [input, output, errors] = request?.sockets ?? []
    if (!request?.child || !input || !output || !errors) return
    const { child, resolve } = request
    const dismiss = async (heir: ProcessId) => {
      kill(child)
      await child.exit
      return (perl.exitCode ?? perl.signalCode) === null && isAlive(heir) && exitOf(heir)
    }
    request = undefined
    resolve({ ...child, input, output, errors, dismiss })
  }
  const onLine = (line: string): void => {
    const [event, ...numbers] = line.split(" ")
    const [pid = 0, code = 0] = numbers.map(Number)
    if (event === "closed") return retire()
    if (event === "ended") {
      watched.get(pid)?.end(code)
      return void watched.delete(pid)
    }
    const id = { pid, started: processOf(pid).started }
    if (request) request.child = { ...id, exit: exitOf(id) }
    answer()
  }
  if (perl.stdout) createInterface(perl.stdout).on("line", onLine)
  perl.stdin?.on("error", () => {})
  server.on("error", retire).on("connection", (socket) => {
    request?.sockets.push(socket.on("error", () => {}))
    answer()
  })

  const start: Starter["start"] = (words) => {
    const text = words.map((word) => `${word}\0`).join("")
    perl.stdin?.write(String(Buffer.byteLength(text)).padStart(10, "0") + text)
    return new Promise<Child>((resolve, reject) => (request = { sockets: [], resolve, reject })).finally(
      fairTimer(PATIENCE_MS, retire),
    )
  }
  return { start, isOpen: () => server.listening, close: () => (perl.kill("SIGKILL"), gone) }
}

/** Undefined on a machine that cannot run one. A starter that has failed is replaced. */
export const openStarter = (home: string): Starter | undefined => {
  if (!findProgram("perl", PATH) || !FILTERED_ARCHITECTURES.includes(process.arch)) return undefined
  const folder = fs.openSync(home, "r")
  let current: Awaited<ReturnType<typeof connect>> | undefined
  let turn: Promise<unknown> = Promise.resolve()
  const start: Starter["start"] = (words) => {
    const child = turn.then(async () => {
      if (words.some((word) => word.includes("\0"))) throw new Error("a path holds a NUL character")
      if (!current?.isOpen()) current = await connect(home, folder)
      return current.start(words)
    })
    turn = child.catch(() => {})
    return child
  }
  return { start, close: async () => current?.close() }
}
