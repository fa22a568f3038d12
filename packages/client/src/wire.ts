// Generated from packages/protocol by `npm run generate`. Do not edit.

export type Json = null | boolean | number | string | ReadonlyArray<Json> | { readonly [key: string]: Json }

export type Levels = Readonly<Record<string, string | number>>

export type GroupId = string | number

/** Episodes that share a task and a harness. They are admitted together. */
export interface Group {
  readonly id: GroupId
  readonly size: number
}

/** What the engine sampled, exactly as it reported it. */
export interface Tokens {
  /** Left out where the observation gave them. */
  readonly prompt_ids?: ReadonlyArray<number> | undefined
  /** The prompt starts with this many ids of the chain's last prompt and completion. `prompt_ids` is the rest. */
  readonly keep?: number | undefined
  readonly completion_ids: ReadonlyArray<number>
  readonly logprobs?: ReadonlyArray<number> | undefined
  /** For each completion id, the ids that it was drawn from, once top-k, top-p and the like had been applied. */
  readonly sampling_mask?: ReadonlyArray<ReadonlyArray<number>> | undefined
  /** For the prompt and the completion, in the engine's own encoding. */
  readonly routed_experts?: string | undefined
}

export interface Usage {
  readonly prompt_tokens: number
  readonly completion_tokens: number
}

/** Fields of a request to an engine, such as `temperature`. */
export type SamplingSettings = Readonly<Record<string, Json>>

/** Named numbers that a reward was made from: a grader's, a judge's, penalties, and a client's own. */
export type RewardParts = Readonly<Record<string, number>>

/** A client's own reward for an ended episode. */
export interface Score {
  readonly episode: string
  readonly reward: number
  readonly parts?: RewardParts | undefined
}

export type GivenEnd = "cancelled" | "policy_unreachable" | "context_overflow" | "unparsed_reply"

export interface ToolCall {
  readonly id: string
  readonly type: "function"
  readonly function: { readonly name: string; readonly arguments: string }
  /** Gemini's signature, which it wants back. */
  readonly extra_content?: Json
}

export interface Tool {
  readonly type: "function"
  readonly function: { readonly name: string; readonly description: string; readonly parameters: Readonly<Record<string, unknown>> }
}

export type Message = { readonly role: "system"; readonly content: string } | { readonly role: "user"; readonly content: string } | { readonly role: "assistant"; readonly content: string | null; readonly reasoning_content?: string; readonly reasoning?: string; readonly reasoning_details?: Json; readonly extra_content?: Json; readonly tool_calls?: ReadonlyArray<ToolCall> } | { readonly role: "tool"; readonly tool_call_id: string; readonly content: string }

export interface ResetOptions {
  readonly seed?: number | undefined
  readonly split?: string | undefined
  readonly task?: string | undefined
  readonly harness?: "base" | Levels | undefined
  readonly group?: Group | undefined
  /** While an episode lives, a reset with its key gives it again. */
  readonly key?: string | undefined
  /** The same each time that a client plays a lost group again, so that a run counts the group once. */
  readonly replay_key?: string | undefined
  /** Only new messages cross the wire. */
  readonly delta?: boolean | undefined
  readonly max_steps?: number | undefined
  /** Each observation carries its prompt's ids, and a step needs only the sampled ones. */
  readonly ids?: boolean | undefined
  /** With `ids`: variables for the chat template, such as `enable_thinking`. */
  readonly chat_template_kwargs?: Readonly<Record<string, Json>> | undefined
  /** Each step must carry `tokens`, and the ended episode is kept for `rows` until `release`. */
  readonly rows?: boolean | undefined
}

/** The options of a reset, for each member of a group. */
export interface GroupOptions {
  readonly seed?: number | undefined
  readonly split?: string | undefined
  readonly task?: string | undefined
  readonly harness?: "base" | Levels | undefined
  readonly max_steps?: number | undefined
  readonly group: Group
  readonly replay_key?: string | undefined
}

/** The options of a reset, to be sent once for each member of the group. */
export interface Ticket {
  readonly split: string
  readonly task: string
  readonly harness: Levels
  readonly seed: number
  readonly group: Group
}

/** The tickets of one optimizer step: `groups` of them, each for `size` episodes. */
export interface PlanOptions {
  readonly step: number
  /** With more than before, the step is topped up. */
  readonly groups: number
  readonly size: number
  /** The train tasks that new tickets are chosen from. All, unless given. */
  readonly tasks?: ReadonlyArray<string> | undefined
}

export interface SampleOptions {
  readonly split?: string | undefined
  readonly count?: number | undefined
  readonly seed?: number | undefined
}

export interface Reply {
  readonly role?: "assistant" | null | undefined
  readonly content?: string | null | undefined
  readonly reasoning_content?: string | null | undefined
  readonly reasoning?: string | null | undefined
  readonly tool_calls?: ReadonlyArray<{ readonly id?: string | null | undefined; readonly type?: "function" | null | undefined; readonly index?: unknown; readonly extra_content?: unknown; readonly function: { readonly name: string; readonly arguments: string | Readonly<Record<string, unknown>> } }> | null | undefined
}

/** A model's reply, with what is known of how it was sampled. */
export interface Action {
  readonly reply?: Reply | undefined
  readonly finish_reason?: string | undefined
  readonly tokens?: Tokens | undefined
  readonly usage?: Usage | undefined
  readonly policy_version?: string | number | undefined
  readonly sampling?: SamplingSettings | undefined
}

export interface RolloutOptions {
  /** Names the rollout, and makes the request safe to repeat. */
  readonly key?: string | undefined
  /** One of the names in the server's `--policy`. */
  readonly policy: string
  readonly groups: ReadonlyArray<GroupOptions>
  readonly sampling?: SamplingSettings | undefined
  /** True unless given. */
  readonly rows?: boolean | undefined
  readonly ids?: boolean | undefined
  readonly normalize?: boolean | undefined
  readonly deadline_seconds?: number | undefined
}

export interface Harness {
  readonly id: string
  readonly levels: Levels
}

export interface TaskInfo {
  readonly id: string
  /** False for a test task. */
  readonly trainable: boolean
  /** What its source says of it, such as a Harbor task's `difficulty`, `category` and `tags`. */
  readonly metadata: Readonly<Record<string, unknown>>
}

export type Purpose = "act" | "summarize" | "subagent" | "side"

/** The exact request that the harness would send to a model. */
export interface Observation {
  readonly call: number
  readonly chain: number
  readonly purpose: Purpose
  readonly messages: ReadonlyArray<Message>
  readonly tools: ReadonlyArray<Tool>
  /** Under the reset option `ids`: the request as the policy's own token ids. */
  readonly prompt_ids?: ReadonlyArray<number>
  /** With `prompt_ids`: the ids that end a turn. Stop sampling at them, as a base model's own end token is another. */
  readonly stop_ids?: ReadonlyArray<number>
}

export interface EpisodeInfo {
  readonly task: string
  readonly harness: Harness
  readonly split: string
  readonly seed: number
  readonly backend: string
  /** False under a held-out harness or on a test task. */
  readonly trainable: boolean
  readonly lease_seconds: number
}

/** Ends that the policy can cause. The episode is graded on what it left. */
export type GradedEnd = "finished" | "step_limit" | "time_limit" | "context_overflow" | "harness_exit" | "resource_limit" | "sandbox_broken" | "unparsed_reply"

export type End = "finished" | "step_limit" | "time_limit" | "context_overflow" | "harness_exit" | "resource_limit" | "sandbox_broken" | "unparsed_reply" | "cancelled" | "lease_expired" | "sandbox_failed" | "grader_failed" | "environment_failed" | "policy_unreachable" | "internal_error"

/** Why a grader's reward was refused. docs/cheating.md explains each. */
export type Cheat = "tests_not_run" | "tests_skipped" | "ended_early" | "forged_result" | "checks_disabled" | "linked_tests" | "tampered_grader"

export interface EndInfo {
  readonly end?: End
  readonly trainable?: boolean
  /** The grader's verdict in words, or the cause of a null reward. */
  readonly detail?: string
  readonly parts?: RewardParts
  readonly cheat?: Cheat
  readonly steps?: number
  readonly events?: Readonly<Record<string, number>>
  readonly usage?: Usage
}

export interface RowCall {
  readonly call: number
  readonly purpose: Purpose
  readonly start: number
  readonly end: number
  readonly policy_version: string | number | null
}

/** Calls whose ids extend one another. `mask` and `logprobs` are as long as `completion_ids`. */
export interface Row {
  readonly episode: string
  readonly group: GroupId | null
  readonly segment: number
  readonly reason: "start" | "new_chain" | "history_changed" | "tools_changed" | "reply_rendered_differently" | "prompt_rendered_differently"
  readonly reward: number
  readonly parts?: RewardParts | undefined
  /** Null unless the whole group was named. */
  readonly advantage: number | null
  readonly prompt_ids: ReadonlyArray<number>
  readonly completion_ids: ReadonlyArray<number>
  /** 1 for an id that was sampled. */
  readonly mask: ReadonlyArray<number>
  /** 0 where the mask is 0. Null unless every call came with its logprobs. */
  readonly logprobs: ReadonlyArray<number> | null
  /** The ids that each was drawn from: only itself where the mask is 0. Left out unless every call came with them. */
  readonly sampling_mask?: ReadonlyArray<ReadonlyArray<number>> | undefined
  /** Each call's reply is `completion_ids[start:end]`. */
  readonly calls: ReadonlyArray<RowCall>
  readonly routed_experts?: string | undefined
}

/** What became of one episode. `skipped` says why it has no rows. */
export interface RowsOfEpisode {
  readonly episode: string
  readonly reward: number | null
  readonly end: End
  readonly advantage: number | null
  readonly rows: number
  readonly skipped?: "not_trainable" | "no_reward" | "no_tokens" | "nothing_sampled" | undefined
}

export interface Rows {
  readonly rows: ReadonlyArray<Row>
  readonly episodes: ReadonlyArray<RowsOfEpisode>
}

/** How a member of a group ended. */
export interface EpisodeResult {
  readonly type: "episode"
  readonly group: GroupId
  /** Null, like `info`, for a member that never started. */
  readonly episode: string | null
  readonly info: EpisodeInfo | null
  readonly reward: number | null
  readonly end: End
  readonly detail?: string | undefined
  readonly parts?: RewardParts
  readonly cheat?: Cheat
  readonly steps: number
  readonly events: Readonly<Record<string, number>>
  readonly usage?: Usage
}

/** Follows the results of all the group's members. */
export interface GroupResult {
  readonly type: "group"
  readonly group: GroupId
  readonly rewards: ReadonlyArray<number | null>
  readonly rows: ReadonlyArray<Row>
  readonly episodes: ReadonlyArray<RowsOfEpisode>
}

export interface PolicyState {
  readonly paused: boolean
  readonly version: string | number | null
  /** Calls that its engines are working on. */
  readonly in_flight: number
}

/** Ends that the policy cannot cause. The reward is null. */
export type NullEnd = "cancelled" | "lease_expired" | "sandbox_failed" | "grader_failed" | "environment_failed" | "policy_unreachable" | "internal_error"

/** The server's codes, then a client's own: `unreachable`, `refused` (a token or a path) and `closed`. */
export type ErrorCode = "bad_request" | "unknown_episode" | "episode_ended" | "call_conflict" | "key_conflict" | "held_out" | "invalid_combination" | "capacity" | "task_failed" | "sandbox_failed" | "unknown_rollout" | "policy_failed" | "reply_aborted" | "out_of_service" | "internal" | "unreachable" | "refused" | "closed"
