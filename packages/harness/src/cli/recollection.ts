/**
 * A CLI sends its whole history at every call, as it likes to keep it. This turns that back into what the model saw:
 * its own replies as it wrote them, the turns that only a lens answered, and each result as the lenses showed it.
 */
import { type AssistantMessage, type Message, parseJson, textsOf } from "#protocol"
import type { Result, Scene, Turn } from "../lens.ts"
import type { Stack } from "../stack.ts"

/** A reply that went to the CLI. */
export interface Delivery {
  /** What the model saw and said since the CLI's request, ending with this reply. */
  readonly shown: ReadonlyArray<Message>
  readonly given: AssistantMessage
  readonly turn: Turn
  readonly scene: Scene
  readonly stack: Stack
}

type ToolMessage = Extract<Message, { role: "tool" }>

/** Some CLIs drop ids, and most trim text or reorder arguments. */
const likeness = ({ content, tool_calls = [] }: AssistantMessage): string =>
  JSON.stringify([
    content?.trim() ?? "",
    tool_calls.map(({ function: call }) => [
      call.name,
      Object.entries(parseJson(call.arguments) ?? {}).toSorted(([a], [b]) => a.localeCompare(b)),
    ]),
  ])

const exitCodeIn = (text: string): number =>
  Number(/\b(?:exit code|exited with code):? (\d{1,3})\b/i.exec(text)?.[1] ?? 0)

export class Recollection {
  private readonly byCallId = new Map<string, Delivery>()
  private readonly byLikeness = new Map<string, Array<Delivery>>()
  private readonly answers = new Map<
    Delivery,
    {
      readonly results: ReadonlyArray<ToolMessage>
      readonly shown: ReadonlyArray<Message>
      readonly memo: Scene["memo"]
    }
  >()
  private readonly interned = new Map<string, Message>()

  add(delivery: Delivery): void {
    for (const { id } of delivery.given.tool_calls ?? []) this.byCallId.set(id, delivery)
    const key = likeness(delivery.given)
    this.byLikeness.set(key, [...(this.byLikeness.get(key) ?? []), delivery])
  }

  /** Equal messages become one object, so that an unchanged history is known by identity. */
  intern(message: Message): Message {
    const ids = message.role === "assistant" ? (message.tool_calls ?? []).map(({ id }) => id) : []
    const key = [message.role, message.role === "tool" ? message.tool_call_id : ids.join(), ...textsOf(message)].join(
      "\0",
    )
    return this.interned.get(key) ?? this.interned.set(key, message).get(key)!
  }

  /** `say` maps what is not ours. Also gives the latest of our replies that the history holds. */
  recall(
    messages: ReadonlyArray<Message>,
    say: (text: string) => string,
  ): { readonly shown: Array<Message>; readonly latest: Delivery | undefined } {
    const shown: Array<Message> = []
    const seen = new Set<Delivery>()
    let latest: Delivery | undefined
    for (let at = 0; at < messages.length; at++) {
      const message = messages[at]!
      const delivery = message.role === "assistant" ? this.find(message, seen) : undefined
      if (!delivery) {
        const theirs = message.role === "user" || message.role === "system"
        shown.push(this.intern(theirs ? { ...message, content: say(message.content) } : message))
        continue
      }
      const results: Array<ToolMessage> = []
      while (messages[at + 1]?.role === "tool") results.push(messages[++at] as ToolMessage)
      seen.add((latest = delivery))
      shown.push(...delivery.shown, ...this.answerTo(delivery, results))
    }
    return { shown, latest }
  }

  private find(message: AssistantMessage, seen: ReadonlySet<Delivery>): Delivery | undefined {
    return (
      this.byCallId.get(message.tool_calls?.[0]?.id ?? "") ??
      this.byLikeness.get(likeness(message))?.find((one) => !seen.has(one))
    )
  }

  private answerTo(delivery: Delivery, results: ReadonlyArray<ToolMessage>): ReadonlyArray<Message> {
    const { turn, stack, given } = delivery
    if (turn.calls.length === 0) return []
    const earlier = this.answers.get(delivery)
    if (
      earlier?.results.length === results.length &&
      earlier.results.every(({ content }, index) => content === results[index]!.content)
    ) {
      return earlier.shown
    }
    let ran = 0
    const outcomes = turn.calls.map((call): Result => {
      if (call.outcome) return { call, ...call.outcome }
      const { id } = given.tool_calls![ran]!
      const text = (results.find(({ tool_call_id }) => tool_call_id === id) ?? results[ran])?.content ?? ""
      ran++
      return { call, text, exitCode: exitCodeIn(text) }
    })
    // A result that the CLI has since shortened is shown again as it was the first time, with no lasting effect.
    const memo = structuredClone(earlier?.memo ?? delivery.scene.memo)
    const scene = earlier ? { ...delivery.scene, memo, report: () => {} } : delivery.scene
    const shown = stack.show(turn, outcomes, scene)
    this.answers.set(delivery, { results, shown, memo: earlier?.memo ?? memo })
    return shown
  }
}
