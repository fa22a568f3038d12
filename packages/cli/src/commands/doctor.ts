import { Effect } from "effect"
import { Command, Flag } from "effect/cli"
import { InputError } from "#protocol"
import type { BackendName } from "#sandbox"
import { backendOptionFlags, backendOptionsOf } from "../backend-flags.ts"
import { BACKEND_NAMES, examineBackend } from "../doctor/backends.ts"
import { engineFindings } from "../doctor/engine.ts"
import type { Finding } from "../doctor/finding.ts"
import { openFiles } from "../doctor/host.ts"
import { jsonFlag, optional, switchFlag } from "../flags.ts"
import { print, printJson, table } from "../output.ts"

/** A kubeconfig may name anyone's cluster, so `auto` has it only along with a namespace. */
const chosen = (flag: string, hasNamespace: boolean): Effect.Effect<ReadonlyArray<BackendName>, InputError> => {
  const names = flag.split(",").map((name) => name.trim().toLowerCase())
  if (names.join() === "auto")
    return Effect.succeed(BACKEND_NAMES.filter((name) => name !== "kubernetes" || hasNamespace))
  const known = BACKEND_NAMES.filter((name) => names.includes(name))
  if (known.length === new Set(names).size) return Effect.succeed(known)
  const message = `--backend takes auto, or one or more of these with commas between: ${BACKEND_NAMES.join(", ")}.`
  return Effect.fail(new InputError({ message }))
}

const render = (findings: ReadonlyArray<Finding>): string =>
  table(
    findings.flatMap(({ name, status, detail, fix }) =>
      [...detail.split("\n"), ...(fix ? [`Fix: ${fix}`] : [])].map((line, index) =>
        index === 0 ? [status, name, line] : ["", "", line],
      ),
    ),
  )

export const doctorCommand = Command.make(
  "doctor",
  {
    backend: Flag.String("backend").pipe(
      Flag.withDescription(
        "The backends to examine. auto leaves kubernetes out, unless --kubernetes-namespace is given",
      ),
      Flag.withDefault("auto"),
    ),
    check: switchFlag(
      "check",
      "Also run the conformance suite on each backend that works, and exit with 1 if one fails",
    ),
    policy: optional(
      Flag.String("policy"),
      "Also check the inference engine at this URL for ids, logprobs and tool calling",
    ),
    model: optional(Flag.String("model"), "The model at that URL"),
    json: jsonFlag,
    ...backendOptionFlags,
  },
  Effect.fnUntraced(function* (flags) {
    const names = yield* chosen(flags.backend, flags.kubernetesNamespace !== undefined)
    const examination = { options: backendOptionsOf(flags), conform: flags.check }
    const engine = flags.policy === undefined ? [] : yield* engineFindings({ url: flags.policy, model: flags.model })
    const backends = yield* Effect.forEach(names, (name) => examineBackend(name, examination))
    const findings = [...backends.flat(), openFiles(), ...engine]
    yield* flags.json ? printJson({ findings }) : print(render(findings))
    if (findings.some(({ status }) => status === "failed")) process.exitCode = 1
  }),
).pipe(Command.withDescription("Say what works on this machine, and how to mend the rest"))
