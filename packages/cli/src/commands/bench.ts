import { Effect, FileSystem, String as Text } from "effect"
import { Command, Flag } from "effect/cli"
import { availableParallelism, loadavg } from "node:os"
import { InputError } from "#protocol"
import { availableBackends } from "#sandbox"
import { backendOptionFlags, backendOptionsOf } from "../backend-flags.ts"
import { commandsOf } from "../bench/commands.ts"
import { PARTS, runBench } from "../bench/index.ts"
import { hasPythonClient } from "../bench/players.ts"
import type { Bench, Figure } from "../bench/stage.ts"
import { backendFlag, jsonFlag, optional } from "../flags.ts"
import { print, printJson, table, warn } from "../output.ts"

const flags = {
  backend: backendFlag,
  backendOptions: backendOptionFlags,
  python: optional(Flag.String("python"), "A Python that has the tackroom package (default: python3, if it has)"),
  only: optional(Flag.Literals("only", PARTS), "Time only this part"),
  scale: Flag.Finite("scale").pipe(
    Flag.withDescription("Multiplies the amount of work. More gives steadier figures"),
    Flag.filter(
      (scale) => scale > 0 && scale <= 2,
      () => "a number above 0, and at most 2",
    ),
    Flag.withDefault(1),
  ),
  json: jsonFlag,
}

const asArguments = (given: Readonly<Record<string, unknown>>): Array<string> =>
  Object.entries(given).flatMap(([name, value]) =>
    [value ?? []].flat().map((each) => `--${Text.kebabCase(name)}=${each as string}`),
  )

const shown = ({ value, unit }: Figure): string =>
  `${value.toLocaleString("en", { maximumSignificantDigits: 3 })}${unit === "/s" ? "" : " "}${unit}`

/** A row for each work and backend, and a column for each interface. */
const tableOf = (figures: ReadonlyArray<Figure>): string => {
  const columns = [...new Set(figures.map((figure) => figure.interface))]
  const rows = new Map<string, Array<string>>()
  for (const figure of figures) {
    const key = `${figure.backend} ${figure.work}`
    const row = rows.get(key) ?? [figure.backend, figure.work, ...columns.map(() => "")]
    row[2 + columns.indexOf(figure.interface)] = shown(figure)
    rows.set(key, row)
  }
  return table([["backend", "work", ...columns], ...rows.values()])
}

const failed = (error: unknown): InputError =>
  new InputError({ message: `The benchmark stopped: ${error instanceof Error ? error.message : String(error)}` })

export const benchCommand = Command.make(
  "bench",
  flags,
  Effect.fnUntraced(function* (given) {
    const backends = yield* availableBackends(given.backend, backendOptionsOf(given.backendOptions))
    const { python = "python3" } = given
    const hasClient = yield* Effect.promise(() => hasPythonClient(python))
    const parts = given.only ? [given.only] : PARTS
    if (!hasClient && parts.includes("episodes")) {
      const message = `${python} cannot import tackroom. Install the package there, or name another with --python.`
      yield* given.python ? new InputError({ message }) : warn(`The Python client is left out: ${message}`)
    }
    const folder = yield* Effect.mapError(
      FileSystem.FileSystem.use((fs) => fs.makeTempDirectoryScoped({ prefix: "tackroom-bench-" })),
      failed,
    )
    const machine = { cores: availableParallelism(), load: loadavg()[0]!, node: process.version }
    yield* warn(`Timing ${backends.join(", ")} on ${machine.cores} cores, at a load of ${machine.load.toFixed(1)}.`)

    const figures: Array<Figure> = []
    const stopping = new AbortController()
    const { signal } = stopping
    const bench: Bench = {
      commands: commandsOf(process.argv[1]!, signal),
      folder,
      backends,
      backendFlags: asArguments(given.backendOptions),
      python: hasClient ? python : undefined,
      scale: given.scale,
      signal,
      onFigure: (figure) => figures.push(figure),
    }
    const running = runBench(bench, parts)
    // Its processes end before their folder is removed.
    yield* Effect.addFinalizer(() => Effect.promise(() => (stopping.abort(), running.catch(() => {}))))
    yield* Effect.tryPromise({ try: () => running, catch: failed })
    yield* given.json ? printJson({ machine, figures }) : print(tableOf(figures))
  }, Effect.scoped),
).pipe(Command.withDescription("Time episodes, rollouts and the other commands on this machine"))
