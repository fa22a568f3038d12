/** What every part of the benchmark is given, and gives. */
import { join } from "node:path"
import { type Client, connect } from "#client"
import type { Commands } from "./commands.ts"
import { notesStep } from "./work.ts"

export interface Figure {
  readonly work: string
  readonly backend: string
  readonly interface: string
  readonly value: number
  readonly unit: string
}

export interface Bench {
  readonly commands: Commands
  /** An empty folder for tasks and runs. */
  readonly folder: string
  readonly backends: ReadonlyArray<string>
  /** Flags for each command that opens a backend. */
  readonly backendFlags: ReadonlyArray<string>
  /** A Python that can import our client. */
  readonly python: string | undefined
  /** Multiplies the amount of work. */
  readonly scale: number
  readonly signal: AbortSignal
  readonly onFigure: (figure: Figure) => void
}

/** `memory` runs no task folders. It gets built-in tasks, which the steps do not solve, and a step more to start with. */
export const tasksOn = (backend: string, folder: string) =>
  backend === "memory"
    ? { suite: "builtin", small: "config-easy-000", large: "logs-hard-000", first: [notesStep], reward: 0 }
    : { suite: join(folder, "tasks"), small: "small", large: "large", first: [], reward: 1 }

export const scaled =
  (scale: number) =>
  (count: number): number =>
    Math.ceil(count * scale)

/** These take long to start an episode, and cannot fork one. */
export const inContainers = (backend: string): boolean => backend === "docker" || backend === "kubernetes"

export const startsOn = (backend: string, scale: number) => scaled(inContainers(backend) ? scale / 8 : scale)

/** A server of the backend's tasks, which has stored its episodes by the time that this is done. */
export const withServer = async <A>(
  { commands, folder, backendFlags }: Bench,
  backend: string,
  flags: ReadonlyArray<string>,
  use: (client: Client, url: string) => Promise<A>,
): Promise<A> => {
  const world = ["--tasks", tasksOn(backend, folder).suite, "--space", "paper", "--backend", backend, ...backendFlags]
  const server = await commands.serve([...world, ...flags])
  try {
    const client = await connect(server.url, { reconnectSeconds: 0 })
    return await use(client, server.url).finally(() => client.close())
  } finally {
    await server.stop()
  }
}
