import { Predicate } from "effect"
import { limits, parseJson } from "#protocol"
import { asset, fill } from "../text.ts"
import { endOfObject, inResponseTags, matchFrom, type Syntax, toolsAsJson, type WrittenCall } from "./syntax.ts"

const lesson = asset("syntax/hermes.md")
const opening = /<tool_call>\s*(?:```(?:json)?\s*)?/g

const callIn = (body: string): WrittenCall => {
  const parsed = parseJson(body)
  if (Predicate.isObject(parsed) && Predicate.isString(parsed.name)) {
    const given = parsed.arguments ?? parsed.parameters ?? {}
    return { name: parsed.name, arguments: Predicate.isString(given) ? given : JSON.stringify(given) }
  }
  // What can be made out is passed on, so that the error is about the right thing and a repair has something to mend.
  const [, name = ""] = /["']name["']\s{0,9}:\s{0,9}["']([^"']{0,200})/.exec(body) ?? []
  const [, given = body] = /["'](?:arguments|parameters)["']\s{0,9}:([^]*)/.exec(body) ?? []
  return { name, arguments: given.trim().replace(/\}$/, "") }
}

export const hermes: Syntax = {
  teach: (tools) => fill(lesson, { tools: toolsAsJson(tools) }),
  parse: (text) => {
    const calls: Array<WrittenCall> = []
    const first = matchFrom(opening, text, 0)
    for (let open = first; open && calls.length <= limits.toolCallsPerReply;) {
      const start = open.index + open[0].length
      const end = text[start] === "{" ? endOfObject(text, start) : -1
      if (end === -1) {
        calls.push(callIn(text.slice(start).split("</tool_call>", 1)[0]!))
        break
      }
      calls.push(callIn(text.slice(start, end)))
      open = matchFrom(opening, text, end)
    }
    return { prose: text.slice(0, first?.index), calls }
  },
  write: (name, given) => `<tool_call>\n${JSON.stringify({ name, arguments: given })}\n</tool_call>`,
  present: inResponseTags,
}
