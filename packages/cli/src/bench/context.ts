/** What every part of the benchmark is given: a folder of tasks, the commands, and servers. */
import { mkdtempSync } from "node:fs"
import { join } from "node:path"
import { type Client, connect } from "#client"
import type { Commands, Served } from "./commands.ts"
import { notesStep } from "./work.ts"

export interface Bench {
  readonly commands: Commands
  /** For tasks and runs. It is removed at the end. */
  readonly folder: string
  readonly tasks: string
  /** Flags for each command that opens a backend. */
  readonly backendFlags: ReadonlyArray<string>
  /** A count, multiplied by `--scale`. */
  readonly scaled: (count: number) => number
  /** Fires at the end. Every process that a part starts must end with it. */
  readonly signal: AbortSignal
}

export interface Figure {
  readonly work: string
  readonly backend: string
  readonly interface: string
  readonly value: number
  readonly unit: string
}

export interface TimedBackend {
  readonly name: string
  readonly simulated?: boolean | undefined
  readonly slowStart?: boolean | undefined
}

/** A simulated backend runs no task folders. It gets built-in tasks, which the steps do not solve, and a step more to start with. */
export const tasksOn = ({ simulated }: TimedBackend, { tasks }: Bench) =>
  !simulated
    ? { suite: tasks, small: "small", large: "large", first: [], reward: 1 }
    : { suite: "builtin", small: "config-easy-000", large: "logs-hard-000", first: [notesStep], reward: 0 }

/** Scales a count of episodes. A backend that is slow to start them gets fewer. */
export const startsOn =
  ({ slowStart }: TimedBackend, { scaled }: Bench) =>
  (count: number): number =>
    scaled(slowStart ? count / 8 : count)

export interface Serving extends Served {
  readonly client: Client
  /** Its run folder. */
  readonly out: string
}

/** Runs `use` beside a new `tackroom serve`, which has stored every episode by the time that this is done. */
export const withServer = async <A>(
  { commands, folder, backendFlags }: Bench,
  backend: string,
  flags: ReadonlyArray<string>,
  use: (server: Serving) => Promise<A>,
): Promise<A> => {
  const out = mkdtempSync(join(folder, "run-"))
  const server = await commands.serve([
    ...(flags.includes("--space") ? [] : ["--space", "paper"]),
    "--backend",
    backend,
    "--out",
    out,
    ...backendFlags,
    ...flags,
  ])
  try {
    const client = await connect(server.url, { reconnectSeconds: 0 })
    return await use({ ...server, client, out }).finally(() => client.close())
  } finally {
    await server.stop()
  }
}
