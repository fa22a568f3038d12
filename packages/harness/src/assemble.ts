import { type Effect, Schema } from "effect"
import type { Needs } from "#envs"
import type { Content } from "#harness-space"
import type { AssistantMessage } from "#protocol"
import type { Capability, SandboxError, SandboxSpec } from "#sandbox"
import { builtinDriver } from "./builtin/driver.ts"
import type { HarnessCatalog } from "./catalog.ts"
import { checks } from "./checks.ts"
import { Adapter } from "./cli/adapter.ts"
import { cliDriver } from "./cli/driver.ts"
import type { DriverContext, Session } from "./driver.ts"
import type { Settings } from "./factor.ts"
import { type Layer, layers, type Lens, type Turn } from "./lens.ts"
import type { Tokenizer } from "./tokenizer.ts"

/** A harness, ready to run any number of episodes. */
export interface Assembled {
  readonly settings: Settings
  /** What its driver needs of a backend, and must have in the sandbox. */
  readonly capabilities?: ReadonlyArray<Capability>
  readonly mounts?: Effect.Effect<NonNullable<SandboxSpec["mounts"]>, SandboxError>
  /** Why a task with these needs cannot be solved under it, if so. */
  readonly conflict: (needs: Needs) => string | undefined
  /** What the lenses make of a reply in mid-episode, with nothing run. A CLI has none: its tools are known only as it runs. */
  readonly interpret?: (reply: AssistantMessage, cutOff: boolean) => Turn
  readonly session: (context: DriverContext) => Session
}

export const isAdapter: (content: unknown) => content is Adapter = Schema.is(Adapter)

type Contents = Readonly<Record<string, Content>>

/** What the levels ask of the driver, and their lenses from the driver outwards. */
export const partsOf = (
  catalog: HarnessCatalog,
  contents: Contents,
): { readonly settings: Settings; readonly layered: ReadonlyArray<readonly [Layer, Lens]> } => {
  const parts = catalog.factors.map((factor) => factor.parts(contents[factor.name] ?? null))
  return {
    settings: Object.assign({}, ...parts.map((part) => part.settings)),
    layered: layers.flatMap((layer) =>
      (layer === "checks" ? [checks] : parts.flatMap((part) => part.lenses?.[layer] ?? [])).map(
        (lens) => [layer, lens] as const,
      ),
    ),
  }
}

/** `contents` holds each factor's level content, as `Space.contents` gives it. */
export const assemble = (catalog: HarnessCatalog, contents: Contents, tokenizer: Tokenizer): Assembled => {
  const { settings, layered } = partsOf(catalog, contents)
  const { driver } = contents
  if (isAdapter(driver)) return { settings, ...cliDriver(driver, settings, layered, tokenizer) }
  return {
    settings,
    ...builtinDriver(
      settings,
      layered.map(([, lens]) => lens),
      tokenizer,
    ),
  }
}
