/** The one episode engine. The socket, evaluation and rollouts are all callers of it. */
import { Context, type Effect } from "effect"
import type { Suite, TaskEntry } from "#envs"
import type { HarnessCatalog } from "#harness"
import type { PooledChat, Tokenizer } from "#models"
import type { Space } from "#harness-space"
import type {
  Answers,
  EpisodeRecord,
  Harness,
  HarnessEvent,
  Operation,
  OptionsOf,
  Penalties,
  RequestError,
  Score,
  Transcript,
} from "#protocol"
import type { Backend } from "#sandbox"
import type { Suspension } from "./admission.ts"
import type { LiveLog } from "./live-log.ts"
import type { Judge } from "./reward.ts"
import type { Sampling } from "./tickets.ts"
import type { UserModel } from "./user.ts"

/** Everything that a reset follows from, but for its own arguments. */
export interface World {
  readonly space: Space
  /** The built-in factors, with the space's own levels and factors. */
  readonly catalog: HarnessCatalog
  readonly suite: Suite
  /** Those allowed, in order of preference. */
  readonly backends: ReadonlyArray<Backend>
  readonly tokenizer: Tokenizer
  readonly judge?: Judge | undefined
  readonly user?: UserModel | undefined
  readonly penalties?: Penalties | undefined
}

/** Stores an episode. Its end is not acknowledged until this has succeeded. */
export type Recorder = (record: EpisodeRecord, transcript: Transcript) => Effect.Effect<void>

export interface EngineOptions {
  readonly world: World
  readonly recorder?: Recorder | undefined
  /** Stores a client's own score. It is not acknowledged until this has succeeded. */
  readonly scoreRecorder?: ((score: Score) => Effect.Effect<void>) | undefined
  /** With it, the next engine can bring back the episodes that were live. */
  readonly liveLog?: LiveLog | undefined
  /** Live episodes at once. Further resets wait. */
  readonly capacity?: number | undefined
  /** The memory that the drivers of live episodes may take together. Further resets wait. */
  readonly driverMemoryMb?: number | undefined
  /** The most threads that make prompts, beside the server's own. */
  readonly threads?: number | undefined
  /** Resets that may wait. Further ones are told to come back later. */
  readonly queue?: number | undefined
  /** Hears of each episode once, after the recorder. */
  readonly onEnd?: ((record: EpisodeRecord) => void) | undefined
  readonly leaseSeconds?: number | undefined
  /** Model calls in an episode, unless its reset says otherwise. */
  readonly maxSteps?: number | undefined
  /** False lets a cause of null rewards come back without limit, for checks that look for broken tasks. */
  readonly circuitBreaker?: boolean | undefined
  /** What answers `plan`. Uniform unless given. */
  readonly sampling?: Sampling | undefined
}

export interface Status {
  readonly capacity: number
  /** Places that are held, and that are waited for. */
  readonly live: number
  readonly waiting: number
  /** Ended episodes that wait for `rows`. */
  readonly held: number
  /** Episodes that gave a first observation, or ended without one. */
  readonly started: number
  readonly refused: Readonly<Record<Suspension | "full", number>>
  /** Why no new work is taken, if none is. */
  readonly refusing: Suspension | "out_of_service" | undefined
}

export type Handlers<Ops extends Operation> = {
  readonly [Op in Ops]: (options: OptionsOf<Op>) => Effect.Effect<Answers[Op], RequestError>
}

/** The operations that the server's rollout jobs answer, on top of the engine. */
export type RolloutOperation = "rollout" | "results" | "cancel" | "pause" | "resume"

export type Requests = Handlers<Exclude<Operation, RolloutOperation>>

export class Engine extends Context.Service<
  Engine,
  Requests & {
    readonly world: World
    readonly leaseSeconds: number
    /** Fails as this reset would fail now, but starts nothing. `chat` is given under the option `ids`. */
    readonly check: (reset: OptionsOf<"reset">) => Effect.Effect<
      {
        readonly assignment: { readonly task: TaskEntry; readonly harness: Harness }
        readonly chat?: PooledChat | undefined
      },
      RequestError
    >
    /** Why the task cannot run under the harness, if it cannot. */
    readonly conflict: (task: TaskEntry, harness: Harness) => string | undefined
    /** What the harness reported after a call's reply, in the live episode with this key. */
    readonly eventsOf: (key: string, call: number) => ReadonlyArray<HarnessEvent>
    readonly status: () => Status
    /** Refuses new work with these words, and sends away what waits. With no words it takes work again. */
    readonly suspend: (reason: Suspension, why: string | undefined) => void
    /** Whether stopping now would take nothing from a client. */
    readonly isIdle: () => boolean
    /** Call it just before the stop. What the live log holds is then left for the next engine, and not cancelled. */
    readonly handOver: () => void
  }
>()("tackroom/Engine") {}
