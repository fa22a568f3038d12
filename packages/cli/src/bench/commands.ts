/** Tackroom's own commands, run as a user runs them. */
import { execFile, spawn } from "node:child_process"
import { once } from "node:events"
import { createInterface } from "node:readline"
import { promisify } from "node:util"

export interface Served {
  readonly url: string
  readonly pid: number
  /** Done once the server has stored its episodes and removed its sandboxes. */
  readonly stop: () => Promise<unknown>
}

/** The servers are on loopback, and would refuse the benchmark's clients if they took the user's token. */
const env = { ...process.env, TACKROOM_TOKEN: undefined }

/** `main` is the program's entry file. Whatever still runs when `signal` fires is asked to end. */
export const commandsOf = (main: string, signal: AbortSignal) => {
  const listening = async (words: string, flags: ReadonlyArray<string>): Promise<Served> => {
    const args = [main, ...`${words} --json --port 0 --log-level warn`.split(" "), ...flags]
    const server = spawn(process.execPath, args, { stdio: ["ignore", "pipe", "inherit"], env, signal })
    const exit = new Promise((resolve) => server.on("error", () => {}).on("close", resolve))
    const [line] = await Promise.race([once(createInterface(server.stdout), "line"), exit.then(() => [])])
    if (line === undefined || !server.pid) throw new Error("The server did not start")
    const { url } = JSON.parse(String(line)) as { url: string }
    return { url, pid: server.pid, stop: () => (server.kill(), exit) }
  }

  return {
    serve: (flags: ReadonlyArray<string>): Promise<Served> => listening("serve --drain 0", flags),

    view: (run: string): Promise<Served> => listening("view", [run]),

    /** Seconds from the command's start to its end. `isRight` is given each line of JSON that it printed. */
    time: async <A>(args: ReadonlyArray<string>, isRight: (...printed: Array<A>) => boolean = () => true) => {
      const start = performance.now()
      const options = { env, signal, maxBuffer: 2 ** 30 }
      const { stdout } = await promisify(execFile)(process.execPath, [main, ...args, "--json"], options)
      const seconds = (performance.now() - start) / 1000
      const lines = stdout.trimEnd().split("\n")
      if (isRight(...lines.map((line) => JSON.parse(line) as A))) return seconds
      throw new Error(`tackroom ${args.join(" ")} gave a wrong result: ${stdout.slice(0, 500)}`)
    },
  }
}

export type Commands = ReturnType<typeof commandsOf>
