/** A way of writing tool calls as text. */
import { Predicate } from "effect"
import { parseJson, type Tool } from "#protocol"

export interface WrittenCall {
  readonly name: string
  /** JSON text, or whatever stood in its place. */
  readonly arguments: string
  /** Why the text is no whole call. */
  readonly flaw?: string
}

export interface Parsed {
  /** What the model said before its first call. */
  readonly prose: string
  readonly calls: ReadonlyArray<WrittenCall>
}

export interface Syntax {
  /** For the system prompt: the tools, and how to call them. */
  readonly teach: (tools: ReadonlyArray<Tool>) => string
  /** Never throws, and takes time linear in the text. */
  readonly parse: (text: string, tools: ReadonlyArray<Tool>) => Parsed
  /** The text that `parse` reads back as this call. */
  readonly write: (name: string, given: Readonly<Record<string, unknown>>, tools: ReadonlyArray<Tool>) => string
  /** Marks a result off, so that nothing in it can pass for the harness's words. */
  readonly present: (result: string) => string
}

export const requiredOf = (tool: Tool | undefined): Array<string> =>
  [tool?.function.parameters.required].flat().filter(Predicate.isString)

interface Parameter {
  readonly type?: unknown
  readonly anyOf?: unknown
  readonly $ref?: unknown
}

export const propertiesOf = (tool: Tool | undefined): Readonly<Record<string, Parameter | undefined>> =>
  (tool?.function.parameters.properties ?? {}) as Record<string, Parameter>

export const toolNamed = (tools: ReadonlyArray<Tool>, name: string): Tool | undefined =>
  tools.find((tool) => tool.function.name === name)

const pythonWords = new Map<string, unknown>([
  ["True", true],
  ["False", false],
  ["None", null],
])

/** Text for a parameter that is declared as something else, such as a number, is read as JSON. */
export const typedValue = (tool: Tool | undefined, parameter: string, text: string): unknown => {
  const declared = propertiesOf(tool)[parameter]
  const types = ([declared, declared?.anyOf].flat() as Array<Parameter | undefined>).flatMap(
    (one) => one?.type ?? one?.$ref ?? [],
  )
  if (types.length === 0 || types.includes("string")) return text
  const value = pythonWords.has(text.trim()) ? pythonWords.get(text.trim()) : parseJson(text)
  return value === undefined ? text : value
}

/** Where the JSON object that opens at `start` ends, going by its brackets and strings. -1 if it never does. */
export const endOfObject = (text: string, start: number): number => {
  let depth = 0
  let inString = false
  for (let at = start; at < text.length; at++) {
    const character = text[at]
    if (inString && character === "\\") at++
    else if (character === '"') inString = !inString
    else if (!inString && character === "{") depth++
    else if (!inString && character === "}" && --depth === 0) return at + 1
  }
  return -1
}

/** The match of a global or sticky pattern from a position. */
export const matchFrom = (pattern: RegExp, text: string, from: number): RegExpExecArray | null => {
  pattern.lastIndex = from
  return pattern.exec(text)
}

/** A code block whose fence is longer than any in the text. */
export const fence = (text: string, tag = ""): string => {
  const marks = "`".repeat((text.match(/`+/g) ?? []).reduce((longest, run) => Math.max(longest, run.length + 1), 3))
  return `${marks}${tag}\n${text}\n${marks}`
}

/** Only the wrapper's own tag is escaped, and what reads as its escape, so other text arrives as it was. */
export const inResponseTags = (result: string): string =>
  `<tool_response>\n${result.replace(/(?:<|&(?:amp;)*lt;)(?=\s{0,9}\/?\s{0,9}tool_response)/gi, (mark) => (mark === "<" ? "&lt;" : `&amp;${mark.slice(1)}`))}\n</tool_response>`

export const toolsAsJson = (tools: ReadonlyArray<Tool>): string =>
  `<tools>\n${tools.map((tool) => JSON.stringify(tool.function)).join("\n")}\n</tools>`

export const toolsAsList = (tools: ReadonlyArray<Tool>): string =>
  tools
    .map(
      ({ function: tool }) =>
        `- ${tool.name}: ${tool.description.replaceAll("\n", "\n  ")}\n  Parameters: ${JSON.stringify(tool.parameters)}`,
    )
    .join("\n")
