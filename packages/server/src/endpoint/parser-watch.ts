/** An engine with no tool-call parser returns calls as text, which a harness would grade as a final answer. */
import { Effect, Predicate } from "effect"
import { syntaxes } from "#harness"
import { parseJson, type Tool } from "#protocol"
import type { Question, Sampled } from "./completion.ts"
import type { Refusal } from "./http.ts"

const squeezed = (text: string): string => text.replaceAll(/\s/g, "")

/** Only calls with no flaw count, since a parser that is on hands back any others as text too. */
const holdsWholeCalls = (text: string, tools: ReadonlyArray<Tool>): boolean =>
  [syntaxes.hermes, syntaxes.xml].some(({ parse, write }) => {
    const { calls } = parse(text, tools)
    const written = calls.map(({ name, arguments: json }) => {
      const given = parseJson(json)
      const isOffered = tools.some((tool) => tool.function.name === name)
      return isOffered && Predicate.isObject(given) ? squeezed(write(name, given, tools)) : undefined
    })
    return calls.length > 0 && written.every((call) => call !== undefined && squeezed(text).includes(call))
  })

export class ParserWatch {
  /** The latest question that was answered with calls as text. */
  suspect: Question | undefined
  #works = false

  /** After one parsed call, all text is the model's own doing, so that a policy cannot escape its score this way. */
  inspect(question: Question, sampled: Sampled): Effect.Effect<Sampled, Refusal> {
    const { content, tool_calls } = sampled.reply ?? {}
    if (tool_calls?.length) [this.#works, this.suspect] = [true, undefined]
    if (this.#works || !content || !holdsWholeCalls(content, question.tools)) return Effect.succeed(sampled)
    this.suspect = question
    return Effect.fail({ status: "no_parser", text: "it returned a tool call as text, and has never parsed one" })
  }
}
