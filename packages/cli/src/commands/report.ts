import { Effect, Record } from "effect"
import { Argument, Command, Flag } from "effect/cli"
import { mkdir, writeFile } from "node:fs/promises"
import { basename, dirname, extname } from "node:path"
import { type Analysis, readAnalysis, renderReport, type ReportFormat, reportFormats } from "#eval"
import { InputError, messageOf } from "#protocol"
import { jsonFlag, optional, switchFlag } from "../flags.ts"
import { print, printJson } from "../output.ts"

export const printReport = (report: Analysis, json: boolean, full = false): Effect.Effect<void> =>
  json ? printJson(report) : print(renderReport(report, { full }))

const byExtension = new Map<string, ReportFormat>([
  [".txt", "text"],
  [".json", "json"],
  [".md", "markdown"],
  [".csv", "csv"],
  [".html", "html"],
])

const refuse = (message: string): Effect.Effect<never, InputError> => Effect.fail(new InputError({ message }))

const formatOfFile = (file: string, given: ReportFormat | undefined): Effect.Effect<ReportFormat, InputError> => {
  if (/^manifest\.json$|\.jsonl$/i.test(basename(file)))
    return refuse(`${file} is named like a run's own file. Give --out another name.`)
  const format = given ?? byExtension.get(extname(file).toLowerCase())
  return format
    ? Effect.succeed(format)
    : refuse(
        `Cannot tell a format from ${file}. End it in one of ${[...byExtension.keys()].join(" ")}, or add --format.`,
      )
}

const save = (file: string, text: string): Effect.Effect<void, InputError> =>
  Effect.tryPromise({
    try: () => mkdir(dirname(file), { recursive: true }).then(() => writeFile(file, `${text}\n`)),
    catch: (cause) =>
      new InputError({ message: `Cannot write ${file}: ${messageOf(cause)}. Give --out another path.` }),
  })

export const reportCommand = Command.make(
  "report",
  {
    dirs: Argument.String("DIR").pipe(
      Argument.withDescription(
        "Run folders, as eval or serve wrote them. One policy's merge; several policies are compared",
      ),
      Argument.atLeast(1),
    ),
    full: switchFlag("full", "Also show effects, the worst harnesses, pass@k, malformed calls and tokens"),
    compare: switchFlag("compare", "Take each folder for a policy of its own, such as checkpoints behind one URL"),
    format: optional(Flag.Literals("format", Record.keys(reportFormats)), "Give the whole report in this format"),
    out: optional(Flag.String("out"), "Write the whole report to this file, in the format that its name ends in"),
    json: jsonFlag,
  },
  Effect.fnUntraced(function* ({ dirs, full, compare, format, out, json }) {
    if (json && out === undefined && (format ?? "json") !== "json") {
      return yield* refuse(`--json and --format ${format} both ask for standard output. Leave one out, or add --out.`)
    }
    const file = out === undefined ? undefined : { path: out, format: yield* formatOfFile(out, format) }
    const analysis = yield* readAnalysis(dirs, { compare })
    if (file) yield* save(file.path, reportFormats[file.format](analysis))
    if (file || format === undefined || format === "json")
      return yield* printReport(analysis, json || (!file && format === "json"), full)
    return yield* print(reportFormats[format](analysis))
  }),
).pipe(Command.withDescription("Report on stored runs, or compare policies: scores, gaps and effects, with intervals"))
