/** The one message model. It has the shape of OpenAI's Chat Completions. */
import { Predicate, Schema } from "effect"
import { parseShallowJson } from "./parse-json.ts"
import { limits } from "./limits.ts"

const { optionalKey, NullOr, Struct, Literal, String: Text } = Schema

export const ToolCall = Struct({
  id: Text,
  type: Literal("function"),
  function: Struct({ name: Text, arguments: Text }),
  /** Gemini's signature, which it wants back. */
  extra_content: optionalKey(Schema.Json),
})
export type ToolCall = typeof ToolCall.Type

export const Tool = Struct({
  type: Literal("function"),
  function: Struct({ name: Text, description: Text, parameters: Schema.Record(Text, Schema.Unknown) }),
})
export type Tool = typeof Tool.Type

export const AssistantMessage = Struct({
  role: Literal("assistant"),
  content: NullOr(Text),
  reasoning_content: optionalKey(Text),
  reasoning: optionalKey(Text),
  /** OpenRouter's signed reasoning, which it wants back. */
  reasoning_details: optionalKey(Schema.Json),
  extra_content: optionalKey(Schema.Json),
  tool_calls: optionalKey(Schema.Array(ToolCall)),
})
export type AssistantMessage = typeof AssistantMessage.Type

export const Message = Schema.Union([
  Struct({ role: Literal("system"), content: Text }),
  Struct({ role: Literal("user"), content: Text }),
  AssistantMessage,
  Struct({ role: Literal("tool"), tool_call_id: Text, content: Text }),
])
export type Message = typeof Message.Type

export const Purpose = Schema.Literals(["act", "summarize", "subagent", "side"])
export type Purpose = typeof Purpose.Type

/** The exact request that the harness would send to a model. */
export const Observation = Struct({
  call: Schema.Natural,
  chain: Schema.Natural,
  purpose: Purpose,
  messages: Schema.Array(Message),
  tools: Schema.Array(Tool),
  /** Under the reset option `ids`: the request as the policy's own token ids. */
  prompt_ids: optionalKey(Schema.Array(Schema.Natural)),
  /** With `prompt_ids`: the ids that end a turn. Stop sampling at them, as a base model's own end token is another. */
  stop_ids: optionalKey(Schema.Array(Schema.Natural)),
})
export type Observation = typeof Observation.Type

const maybe = <S extends Schema.Top>(schema: S) => Schema.optional(NullOr(schema))
const ignored = Schema.optional(Schema.Unknown)
/** A reply was parsed from JSON or the like. `Schema.Json` would check that again, and keep its parser from being compiled. */
const handedBack = Schema.optional(Schema.Unknown)

/**
 * A model's reply, as SDKs and engines spell it. Their own extra fields are named here and ignored;
 * any other key is refused, since a misspelt `tool_calls` would pass for a final answer.
 */
export const Reply = Struct({
  role: maybe(Literal("assistant")),
  content: maybe(Text),
  reasoning_content: maybe(Text),
  reasoning: maybe(Text),
  reasoning_details: handedBack,
  extra_content: handedBack,
  tool_calls: maybe(
    Schema.Array(
      Struct({
        id: maybe(Text),
        type: maybe(Literal("function")),
        index: ignored,
        extra_content: handedBack,
        function: Struct({ name: Text, arguments: Schema.Union([Text, Schema.Record(Text, Schema.Unknown)]) }),
      }),
    ),
  ),
  finish_reason: maybe(Text),
  refusal: ignored,
  annotations: ignored,
  audio: ignored,
  provider_specific_fields: ignored,
  function_call: Schema.optional(Schema.Null),
})
export type Reply = typeof Reply.Type

/** The reply as the history holds it: its text untouched, and an id made for each call that has none. */
export const toAssistantMessage = (reply: Reply, call: number): AssistantMessage => {
  const message: { -readonly [K in keyof AssistantMessage]: AssistantMessage[K] } = {
    role: "assistant",
    content: reply.content ?? (reply.tool_calls?.length ? null : ""),
  }
  if (reply.reasoning_content) message.reasoning_content = reply.reasoning_content
  if (reply.reasoning) message.reasoning = reply.reasoning
  if (reply.reasoning_details) message.reasoning_details = reply.reasoning_details as Schema.Json
  if (reply.extra_content) message.extra_content = reply.extra_content as Schema.Json
  if (reply.tool_calls?.length) {
    message.tool_calls = reply.tool_calls.map(({ id, function: { name, arguments: given }, extra_content }, index) => ({
      id: id || `call_${call}_${index}`,
      type: "function",
      function: { name, arguments: typeof given === "string" ? given : JSON.stringify(given) },
      ...(extra_content ? { extra_content: extra_content as Schema.Json } : {}),
    }))
  }
  return message
}

/** A call's arguments for a reader that needs a map. Text that is none is kept under `unparsed`. */
export const argumentsOf = ({ function: { arguments: given } }: ToolCall): object => {
  const parsed = parseShallowJson(given)
  return Predicate.isObject(parsed) ? parsed : { unparsed: given }
}

/** Every piece of a message that a chat template would print. */
export const textsOf = (message: Message): Array<string> => {
  if (message.role !== "assistant") return [message.content]
  const texts = [message.reasoning_content ?? message.reasoning ?? "", message.content ?? ""]
  for (const call of message.tool_calls ?? []) texts.push(call.function.name, call.function.arguments)
  return texts
}

export const Name = Text.check(Schema.isBetweenLength(1, limits.nameLength))
