import type { Needs } from "#envs"
import { paragraphs } from "../text.ts"
import type { Tokenizer } from "#models"
import type { Message, Tool } from "#protocol"
import type { Driver } from "../driver.ts"
import type { Settings } from "../factor.ts"
import { forSubagents, type Lens, type LensSlot, type Offer } from "../lens.ts"
import { withTaskTools } from "../mcp/session.ts"
import { skillFiles } from "../skills.ts"
import { type Stack, stackLenses } from "../stack.ts"
import { byteCounter, countMessage, countTools, requestBudget } from "../window.ts"
import { builtinSession, type Loop } from "./loop.ts"
import { builtinOffer, skillsFolder } from "./offer.ts"
import { toolConflict, toolsOf } from "./tool-set.ts"
import { environmentTool } from "./tools/environment.ts"
import { type BuiltinTool, byName } from "./tools/index.ts"

/** Lenses wrap each result and add remarks, so a history is longer than the task's own calls and results. */
const withWrappers = (tokens: number): number => 1.5 * tokens + 1200

const noTools: ReadonlyArray<Tool> = []
/** A task may write a system prompt of its own for each seed. */
const cachedLoops = 256

export const builtinDriver = (
  settings: Settings,
  slotted: ReadonlyArray<readonly [LensSlot, Lens]>,
  tokenizer: Tokenizer,
): Driver => {
  const { window = Infinity, compaction, masking, notes, subagents } = settings
  const lenses = slotted.map(([, lens]) => lens)
  const offered = toolsOf(settings)
  const files = skillFiles(settings.skills ?? [], skillsFolder)
  /** A task's tool takes the place of a built-in one of the same name. */
  const loopWith = (own: ReadonlyArray<BuiltinTool>, addition?: string, noSandbox = false): Loop => {
    const ownByName = byName(own)
    const given = noSandbox ? { ...settings, tools: [] } : settings
    const stackOn = (around: ReadonlyArray<Lens>, { system, tools }: Offer, rule?: string): Stack =>
      stackLenses(around, {
        system: paragraphs(system, addition, rule),
        tools: [...tools.filter((tool) => !ownByName.has(tool.function.name)), ...own.map((tool) => tool.declaration)],
      })
    const stack = stackOn(lenses, builtinOffer(given))
    const system: Message = { role: "system", content: stack.offer.system }
    let subagentStack: Stack | undefined
    const subagent = subagents && {
      turns: subagents.turns,
      // Built at the first use, which most groups never come to.
      get stack() {
        const offer = builtinOffer({ ...given, subagents: undefined, notes: undefined })
        return (subagentStack ??= stackOn(forSubagents(slotted), offer, subagents.rule))
      },
    }
    const runnable = byName([...toolsOf(given), ...own])
    return { stack, system, runnable, window, compaction, masking, subagent, notes, files, tokenizer }
  }
  const hasShell = offered.some(({ runs }) => runs)
  const capabilities = [...new Set(offered.flatMap(({ needs = [] }) => needs))]
  const flaw = toolConflict(settings)
  const loops = new WeakMap<ReadonlyArray<Tool>, Map<string, Loop>>()
  const loopFor = (declarations: ReadonlyArray<Tool>, addition = "", noSandbox = false): Loop => {
    const known = loops.get(declarations) ?? loops.set(declarations, new Map()).get(declarations)!
    const key = `${noSandbox} ${addition}`
    if (known.size >= cachedLoops) known.clear()
    return known.get(key) ?? known.set(key, loopWith(declarations.map(environmentTool), addition, noSandbox)).get(key)!
  }

  const conflict = ({ shell, historyTokens, sandbox, capabilities: needed }: Needs): string | undefined => {
    if (flaw !== undefined) return flaw
    if (shell && !offered.some(({ runs }) => runs === "commands"))
      return "the task needs a shell, and the tool set has none"
    if (capabilities.includes("python") && needed.includes("image"))
      return "the tool set needs Python, which the task's own image may lack"
    if (historyTokens === undefined || compaction !== undefined) return undefined
    const { stack, system } = loopFor(noTools, "", sandbox === false)
    const overflows = (counter: Tokenizer): boolean =>
      countMessage(counter, system) + countTools(counter, stack.offer.tools) + withWrappers(historyTokens) >
      requestBudget(window)
    return overflows(byteCounter) && overflows(tokenizer)
      ? `the task's history may not fit a window of ${window} tokens, and the harness does not compact`
      : undefined
  }

  return {
    conflict,
    capabilities,
    hasShell,
    session: (context) => {
      const { mcpServers, tools, system, sandbox, noSandbox } = context
      if (mcpServers?.length)
        return withTaskTools(context, [...byName(offered).keys()], (own) => builtinSession(loopWith(own), context))
      const addition = paragraphs(hasShell ? sandbox.notice : undefined, system)
      return builtinSession(loopFor(tools?.declarations ?? noTools, addition, noSandbox), context)
    },
  }
}
