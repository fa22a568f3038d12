/** What the server and its launcher say to each other. */
import type { SandboxCause } from "#protocol"
import type { Limits } from "../core/sandbox.ts"
import type { Stack } from "../images/image.ts"
import type { Copy } from "./copy.ts"
import type { ProcessId } from "../host/processes.ts"

/** What must stand in a root before a start, whatever the agent has put in its place. */
export interface Skeleton {
  readonly folders: ReadonlyArray<string>
  readonly links: Readonly<Record<string, string>>
}

export interface Launch {
  /** The sandbox's host folder. Its files, or its changes to the image, are in `filesOf(folder)`. */
  readonly folder: string
  /** A sandbox on the host's system is started by bubblewrap, and one on an image by the script `enter`. */
  readonly root:
    | { readonly skeleton: Skeleton }
    /** The image's files lie under the sandbox's own, with the host folder `layer` between them. */
    | { readonly image: Stack; readonly layer: string; readonly enter: string }
  /** Host folders to make, open to every user. */
  readonly volumes: ReadonlyArray<string>
  /** Host folders that only root can reach, each with the volume on which this launch finds it. */
  readonly staged: ReadonlyArray<readonly [source: string, volume: string]>
  /** For the program that starts it, after those that give the root. */
  readonly args: ReadonlyArray<string>
  /** The file that holds the system call filter. */
  readonly filter: string
  readonly limits: Limits
  readonly role: "agent" | "grader"
  /** A running launch, whose network and live files this one shares. */
  readonly beside?: number | undefined
}

export interface Pids {
  /** The program that started it and waits in the outer namespaces, or `init` where none does. */
  readonly outer: ProcessId
  /** The supervisor. */
  readonly init: ProcessId
}

export interface MemoryCgroup {
  readonly path: string
  readonly unified: boolean
}

/** All that a launcher needs to know of a started sandbox, whichever launcher started it. */
export interface Running extends Pids {
  readonly id: number
  readonly launch: Pick<Launch, "folder" | "limits" | "role">
  readonly memory: { readonly limit: number; readonly cgroup: MemoryCgroup | undefined }
  /** A cgroup sets its share of the cores. */
  readonly weighted: boolean
}

export interface Failure {
  readonly cause: SandboxCause
  readonly message: string
}

/** Any job may be sent again, under a new id. A launch lasts until its processes are dead and it has been killed. */
export type Job =
  | { readonly type: "launch"; readonly launch: Launch }
  | ({ readonly type: "copy" } & Copy)
  | { readonly type: "remove"; readonly path: string }

export type Order =
  | (Job & { readonly id: number })
  | { readonly type: "kill"; readonly id: number }
  | { readonly type: "adopt"; readonly live: ReadonlyArray<Running> }

/** `input` and `output` each come with a socket. `end` is a job's last notice. */
export type Notice =
  | { readonly type: "ready" }
  | { readonly type: "paused"; readonly paused: boolean }
  | { readonly type: "output"; readonly id: number }
  | { readonly type: "input"; readonly id: number; readonly running: Running }
  | { readonly type: "end"; readonly id: number; readonly failure?: Failure | undefined }
