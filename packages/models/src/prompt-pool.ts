/** Renders and encodes prompts on other threads, and starts more of them while those that there are fall behind. */
import { Effect, Result, type Scope } from "effect"
import type { Message, Tool } from "#protocol"
import { type Chat, chatOf, headOf } from "./chat.ts"
import { type PromptJob, runJob, sizeOfJob } from "./prompt-job.ts"
import { PromptThread } from "./prompt-thread.ts"
import type { Variables } from "./template.ts"
import { type Ids, zeros } from "./token-delta.ts"
import type { Pretrained, Tokenizer } from "./tokenizer.ts"

/** A `Chat` whose prompts are made where there is room. They fail with why the template refuses the messages. */
export interface PooledChat extends Omit<Chat, "prompt" | "after"> {
  readonly prompt: (messages: ReadonlyArray<Message>, tools: ReadonlyArray<Tool>) => Effect.Effect<Ids, string>
  readonly after: (...given: Parameters<Chat["after"]>) => Effect.Effect<Ids | undefined, string>
}

export type PromptPool = (tokenizer: Tokenizer, variables?: Variables) => Result.Result<PooledChat, string>

// In characters, of which a thread gets through some 20,000 in a millisecond.
/** A smaller job costs less than handing it over. */
const WORTH_SENDING = 2048
/** A larger job would stall other episodes, so it always waits for a thread. */
const MOST_IN_PLACE = 32_768
/** A thread with a larger backlog has fallen behind. */
const MOST_BACKLOG = 262_144

const listOf = (ids: Uint32Array): Ids => {
  const list = zeros(ids.length)
  for (let at = 0; at < ids.length; at++) list[at] = ids[at]!
  return list
}

/** Each thread holds a copy of the vocabulary. With no threads, all is done in place. */
export const openPromptPool = Effect.fnUntraced(function* (
  most: number,
): Effect.fn.Return<PromptPool, never, Scope.Scope> {
  const fork = Effect.runForkWith(yield* Effect.context())
  const pools = new Map<Pretrained, Set<PromptThread>>()
  yield* Effect.addFinalizer(() => {
    most = 0
    return Effect.promise(() => Promise.all([...pools.values()].flatMap((pool) => [...pool].map((one) => one.stop()))))
  })

  const grow = (pool: Set<PromptThread>, pretrained: Pretrained): PromptThread => {
    const thread: PromptThread = new PromptThread(pretrained, (cause) => {
      pool.delete(thread)
      if (cause === undefined) return
      // What ended one may end the next, so it is not replaced.
      most--
      fork(Effect.logWarning("A thread that makes prompts has failed. The others take over its work.", cause))
    })
    pool.add(thread)
    return thread
  }

  /** Undefined where the job is better done in place. */
  const threadFor = (pretrained: Pretrained, size: number): PromptThread | undefined => {
    if (size < WORTH_SENDING) return undefined
    const pool = pools.get(pretrained) ?? pools.set(pretrained, new Set()).get(pretrained)!
    let [best, loading]: Array<PromptThread | undefined> = []
    for (const thread of pool) {
      if (!thread.isReady) loading = thread
      else if (!best || thread.backlog < best.backlog) best = thread
    }
    if (best && best.backlog < MOST_BACKLOG) return best
    if (!loading && pool.size < most) loading = grow(pool, pretrained)
    return size > MOST_IN_PLACE ? (best ?? loading) : undefined
  }

  const run = (pretrained: Pretrained, chat: Chat, job: PromptJob): Effect.Effect<Ids | undefined, string> =>
    Effect.suspend(() => {
      const size = sizeOfJob(job)
      const thread = threadFor(pretrained, size)
      if (!thread) return Effect.fromResult(runJob(chat, job))
      return Effect.callback((resume) =>
        thread.send(job, size, (answer) => {
          // A thread's end says nothing about the messages, and must not count against the policy.
          if (!answer) resume(run(pretrained, chat, job))
          else
            resume(
              answer.flaw === undefined ? Effect.succeed(answer.ids && listOf(answer.ids)) : Effect.fail(answer.flaw),
            )
        }),
      )
    })

  return (tokenizer, variables = {}) =>
    Result.map(chatOf(tokenizer, variables), (chat) => {
      const make = (job: Omit<PromptJob, "variables">) => run(tokenizer.pretrained!, chat, { ...job, variables })
      return {
        ...chat,
        prompt: (messages, tools) => make({ messages, tools }) as Effect.Effect<Ids, string>,
        // Only what `after` reads is sent, so that the cost still ignores the history.
        after: ({ messages, tools }, at, sampled) => {
          const head = headOf(messages)
          const after = { at: head.length, sampled }
          return make({ messages: head.concat(messages.slice(at)), tools: tools.slice(0, 1), after })
        },
      }
    })
})
