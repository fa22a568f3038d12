/** The work of one prompt, as data that a thread can be sent. */
import { Result } from "effect"
import { type Message, messageOf, textsOf, type Tool } from "#protocol"
import type { Chat } from "./chat.ts"
import type { Variables } from "./template.ts"
import type { Ids } from "./token-delta.ts"

export interface PromptJob {
  readonly variables: Variables
  readonly messages: ReadonlyArray<Message>
  readonly tools: ReadonlyArray<Tool>
  /** Given for what follows a sampled reply. Without it, the whole prompt is wanted. */
  readonly after?: { readonly at: number; readonly sampled: Ids }
}

/** The failure is why the template refuses the messages. */
export const runJob = (chat: Chat, job: PromptJob): Result.Result<Ids | undefined, string> =>
  Result.try({
    try: () => (job.after ? chat.after(job, job.after.at, job.after.sampled) : chat.prompt(job.messages, job.tools)),
    catch: messageOf,
  })

/** What a template spends on a message or a tool, in the characters that take as long to encode. */
const FRAMING = 256

/** About how many characters' worth of work it is. */
export const sizeOfJob = ({ messages, tools }: PromptJob): number =>
  messages.flatMap(textsOf).reduce((sum, text) => sum + text.length, FRAMING * (messages.length + tools.length))
