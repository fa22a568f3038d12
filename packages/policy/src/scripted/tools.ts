/** How the oracle tells tools and their parameters from their declarations. It never goes by a tool's name. */
import { Predicate } from "effect"
import { type Invocation, isOwnTool, ownTools, wordsOf } from "#harness"
import { requiredOf } from "#models"
import type { Tool } from "#protocol"

type Given = Invocation["arguments"]

interface Property {
  readonly type?: unknown
  readonly description?: string
  readonly enum?: ReadonlyArray<unknown>
  readonly properties?: Readonly<Record<string, Property>>
  readonly required?: ReadonlyArray<string>
}

/** A parameter, and the object that it is nested in, if any. */
interface Leaf extends Omit<Property, "required"> {
  readonly name: string
  readonly within: string | undefined
  readonly required: boolean
  readonly gist: string
}

/** What in a description says that a parameter is the one of a built-in tool, however it is worded. */
const cues: Readonly<Record<string, RegExp>> = {
  "The command, which may have several lines.": /shell|\bbash\b|^command/i,
  "Seconds before it is stopped. 120 unless given.": /seconds/i,
  "Absolute, or relative to the working directory.": /\bpath\b/i,
  "The first line to return, from 1.": /\bstart/i,
  "How many lines.": /(number of|many) (lines|rows)/i,
  "The whole text of the file.": /(full|complete|entire|all the) .*(contents|text|wording|material)|everything/i,
  "The exact text to replace. It must occur once.": /existing|old text|verbatim/i,
  "The text to put in its place.": /replacement|instead|its place/i,
  "An extended regular expression.": /regex|regular expression/i,
  "A file or folder. The working directory unless given.": /\b(search|scan)\b/i,
  "The program.": /python/i,
  "An http or https address.": /\bURL\b|http/,
  "The whole patch.": /\bpatch\b/i,
  "What you did, in a line.": /your work/i,
  "Why the task needs it.": /access/i,
}

/** A description less the names in it, which a harness may have changed. */
const gistOf = (description = ""): string => description.replace(/`[^`]*`|\w+(?:[_-]\w+|[A-Z]\w*)+/g, "")

const leavesOf = ({ properties = {}, required = [] }: Property, within?: string): Array<Leaf> =>
  Object.entries(properties).flatMap(([name, property]) =>
    within === undefined && property.properties && property.description === undefined
      ? leavesOf(property, name)
      : { ...property, name, within, required: required.includes(name), gist: gistOf(property.description) },
  )

const builtin = ownTools().map(({ function: { parameters } }) => ({ parameters, leaves: leavesOf(parameters) }))

const isArgv = ({ type, description = "" }: Leaf): boolean => type === "array" && description.includes('"bash", "-c"')
const isCommand = (leaf: Leaf): boolean =>
  leaf.required && (isArgv(leaf) || wordsOf(leaf.name).some((word) => /(command|cmd|cmmn)(arg)?$/.test(word)))

const means = (leaf: Leaf, own: Leaf): boolean =>
  leaf.required === own.required &&
  (isArgv(leaf)
    ? isCommand(own)
    : leaf.description !== undefined &&
      String(leaf.type) === String(own.type) &&
      (leaf.gist === own.gist || cues[own.description ?? ""]?.test(leaf.description) === true))

const plainest = ({ type, enum: choices }: Leaf): unknown =>
  choices?.[0] ?? (type === "boolean" ? false : "Runs a step.")

/** A tool as its maker declared it, and how a call of that is written for the tool as it is shown. */
interface Recognized {
  readonly tool: Tool
  readonly write: (given: Given) => Given
}

const recognizedAs = (
  shown: Tool,
  parameters: Tool["function"]["parameters"],
  leafOf: ReadonlyMap<string, Leaf>,
): Recognized => ({
  tool: { ...shown, function: { ...shown.function, parameters } },
  write: (given) => {
    const taken = new Set([...leafOf.values()].map(({ name }) => name))
    const values = [
      ...[...leafOf].flatMap(([native, leaf]) =>
        Object.hasOwn(given, native) ? [[leaf, given[native]] as const] : [],
      ),
      ...leavesOf(shown.function.parameters).flatMap((leaf) =>
        leaf.required && !taken.has(leaf.name) ? [[leaf, plainest(leaf)] as const] : [],
      ),
    ]
    const written: Record<string, unknown> = {}
    for (const [leaf, value] of values) {
      const holder = (leaf.within === undefined ? written : (written[leaf.within] ??= {})) as Record<string, unknown>
      holder[leaf.name] = isArgv(leaf) && Predicate.isString(value) ? ["bash", "-c", value] : value
    }
    return written
  },
})

const recognize = (shown: Tool): Recognized => {
  if (isOwnTool(shown)) return { tool: shown, write: (given) => given }
  const leaves = leavesOf(shown.function.parameters)
  const [best] = builtin
    .flatMap(({ parameters, leaves: ownLeaves }) => {
      const left = new Set(leaves)
      const leafOf = new Map<string, Leaf>()
      let exact = 0
      for (const own of ownLeaves) {
        const fitting = [...left].filter((leaf) => means(leaf, own))
        const same = fitting.find(({ gist }) => gist === own.gist)
        const leaf = same ?? fitting[0]
        if (!leaf) return []
        if (same) exact++
        left.delete(leaf)
        leafOf.set(own.name, leaf)
      }
      // A harness may demand one more field of every call.
      const fits = leafOf.size > 0 && left.size <= 1 && [...left].every(({ required }) => required)
      return fits ? { parameters, leafOf, exact } : []
    })
    .toSorted((a, b) => b.leafOf.size - a.leafOf.size || b.exact - a.exact)
  if (best) return recognizedAs(shown, best.parameters, best.leafOf)
  const command = leaves.find(isCommand)
  if (!command) return { tool: shown, write: (given) => given }
  const properties = Object.fromEntries(leaves.map((leaf) => [leaf === command ? "command" : leaf.name, leaf]))
  const required = Object.keys(properties).filter((name) => properties[name]!.required)
  const chosen = Object.entries(properties).filter(([, leaf]) => leaf === command || !leaf.required)
  return recognizedAs(shown, { type: "object", properties, required }, new Map(chosen))
}

/** The offered tools with the parameters that their makers gave them, and how a call of those must be written. */
export const readTools = (
  offered: ReadonlyArray<Tool>,
): { readonly tools: ReadonlyArray<Tool>; readonly asShown: (call: Invocation) => Invocation } => {
  const byName = new Map(offered.map((tool) => [tool.function.name, recognize(tool)]))
  const requires = (tool: Tool, pattern: RegExp): boolean => requiredOf(tool).some((name) => pattern.test(name))
  const shells = [...byName.values()].filter(({ tool }) => requires(tool, /^(command|cmd|program)$/))
  // Beside a CLI's shell, a tool that sounds like a built-in one is the CLI's too, and works in its own way.
  if (shells.length > 0 && !shells.some(({ tool }) => isOwnTool(tool)))
    for (const shown of offered) {
      const { tool } = byName.get(shown.function.name)!
      if (isOwnTool(tool) && !requires(tool, /^(summary|reason)$/))
        byName.set(shown.function.name, { tool: shown, write: (given) => given })
    }
  return {
    tools: [...byName.values()].map(({ tool }) => tool),
    asShown: ({ name, arguments: given }) => ({ name, arguments: byName.get(name)?.write(given) ?? given }),
  }
}

/** A call of the harness's own tool that requires just these parameters, if one is offered. */
export const callWith = (
  tools: ReadonlyArray<Tool>,
  given: Given,
  required: ReadonlyArray<string> = Object.keys(given),
): Invocation | undefined => {
  const tool = tools.find(
    (offered) => isOwnTool(offered) && requiredOf(offered).toSorted().join() === required.toSorted().join(),
  )
  return tool && { name: tool.function.name, arguments: given }
}

/** The tool that requires a command. Whatever else it requires gets the plainest value. */
export const shellCall = (tools: ReadonlyArray<Tool>, command: string): Invocation | undefined => {
  const isCommand = (parameter: string): boolean => parameter === "command" || parameter === "cmd"
  // A CLI may have other tools that take a command, such as one that starts it in the background.
  const rank = (tool: Tool): number => (isOwnTool(tool) ? 0 : /shell|bash|exec/i.test(tool.function.name) ? 1 : 2)
  const [shell] = tools
    .filter((tool) => requiredOf(tool).some(isCommand))
    .toSorted((a, b) => rank(a) - rank(b) || requiredOf(a).length - requiredOf(b).length)
  const given = requiredOf(shell).map(
    (name) => [name, isCommand(name) ? command : name.startsWith("is_") ? false : "Runs a step."] as const,
  )
  return shell && { name: shell.function.name, arguments: Object.fromEntries(given) }
}
