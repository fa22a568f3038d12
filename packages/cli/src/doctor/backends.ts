/** Checks of the sandbox backends. Those of this machine are opened for real, and no image is pulled. */
import { Effect, Result } from "effect"
import {
  availableBackends,
  type Backend,
  type BackendName,
  type BackendOptions,
  checksFor,
  openBackends,
  surveyKubernetes,
} from "#sandbox"
import { type Finding, limited, ok, unavailable } from "./finding.ts"
import { sysctl, userNamespaceBarriers } from "./host.ts"

export interface Examination {
  readonly options: BackendOptions
  /** Also run the conformance suite. */
  readonly conform: boolean
}

const ISOLATES = {
  namespace: "Own users, processes, mounts and network, on the host's kernel.",
  docker: "A container with few capabilities and no network, on the engine's kernel, limited by its cgroups.",
  kubernetes: "A pod with few capabilities and no token, on a node's kernel.",
  memory: "An interpreter with its files in memory. It starts no process and has no network.",
}
export const BACKEND_NAMES = Object.keys(ISOLATES) as Array<BackendName>

const TRIAL_LIMITS = { memoryMb: 1000, processes: 300 }

/** Tackroom's errors read "What failed: the cause. The fix." */
const failure = (name: string, message: string): Finding => {
  const text = message.replace(/^The [^:]*: (.)/, (_, first: string) => first.toUpperCase()).replace(/\.?$/, ".")
  const [, detail = text, fix] = /^(.*\.) ([A-Z].*)$/s.exec(text) ?? []
  return fix ? unavailable(name, detail, fix) : { name, status: "unavailable", detail }
}

const images = ({ name, provides }: Backend): Finding =>
  provides.has("image")
    ? ok(`${name} images`, "Tasks with an image run on an overlay of its files.")
    : unavailable(
        `${name} images`,
        "No overlay can be mounted here without privileges, or the host is not glibc on x86-64 or ARM64.",
        "Use Linux 5.11 or newer, and set TMPDIR to a folder on ext4 or XFS. Or run tasks with an image on docker.",
      )

/** A sandbox gets an rlimit only for what no cgroup limits, so its own rlimits tell which it has. */
const limits = Effect.fnUntraced(function* (backend: Backend) {
  const sandbox = yield* backend.open({ files: [], limits: TRIAL_LIMITS })
  const { output } = yield* sandbox.run("ulimit -d; ulimit -u", { timeoutMs: 30_000, maxOutputBytes: 1000 })
  const [kilobytes = NaN, processes = NaN] = output.split("\n").map(Number)
  const byRlimit = [kilobytes / 1024 < TRIAL_LIMITS.memoryMb * 1.1, processes < TRIAL_LIMITS.processes * 1.1]
  const [memory, count] = byRlimit.map((is) => (is ? "an rlimit" : "a cgroup"))
  const [name, detail] = [`${backend.name} limits`, `Memory is limited by ${memory}, and processes by ${count}.`]
  if (!byRlimit.includes(true)) return ok(name, detail)
  return limited(
    name,
    `${detail} An rlimit on memory holds for each process, not for their sum, and none limits CPU.`,
    "Run the server as root, or in a cgroup of its own: `systemd-run --user --scope -p Delegate=yes tackroom ...`.",
  )
}, Effect.scoped)

/** An empty list takes every step that a rule needs, and opens nothing. A backend refuses it before any pull. */
const network = (backend: Backend, ready: boolean): Effect.Effect<Finding> => {
  const name = `${backend.name} network rules`
  const trial =
    ready || !backend.provides.has("network") ? backend.open({ files: [], network: { allow: [] } }) : Effect.void
  return Effect.match(Effect.scoped(trial), {
    onSuccess: () => ok(name, "None, allow-lists and public, through an HTTP proxy."),
    onFailure: ({ message }) => failure(name, message),
  })
}

export const conformance = Effect.fnUntraced(function* (backend: Backend) {
  const checks = checksFor(backend)
  const failures = yield* Effect.forEach(
    checks,
    ({ name, run }) =>
      Effect.match(run(backend), { onSuccess: () => [], onFailure: ({ message }) => [`${name}: ${message}`] }),
    { concurrency: 4 },
  ).pipe(Effect.map((each) => each.flat()))
  const detail = [`${checks.length - failures.length} of ${checks.length} checks passed.`, ...failures].join("\n")
  const name = `${backend.name} conformance`
  const fix = `Leave ${backend.name} out of --backend on this machine, since its rewards may be wrong.`
  return failures.length === 0 ? ok(name, detail) : { ...unavailable(name, detail, fix), status: "failed" as const }
})

/** `auto` takes docker only when its default image needs no pull. */
const isReady = (name: BackendName, options: BackendOptions): Effect.Effect<boolean> =>
  name === "docker"
    ? availableBackends("auto", options).pipe(
        Effect.match({ onSuccess: (all) => all.includes(name), onFailure: () => false }),
      )
    : Effect.succeed(true)

const examineOpened = Effect.fnUntraced(function* (name: BackendName, { options, conform }: Examination) {
  const opened = yield* Effect.result(openBackends([name], { ...options, poolSize: 1 }))
  if (Result.isFailure(opened)) {
    const { message } = opened.failure
    const barriers = message.includes("user namespaces") ? userNamespaceBarriers(sysctl) : []
    return [failure(name, message), ...barriers]
  }
  const backend = opened.success[0]!
  const ready = yield* isReady(name, options)
  const findings = [ok(name, `${ISOLATES[name]} Provides ${[...backend.provides].join(", ")}.`)]
  if (!ready)
    findings.push(
      limited(
        `${name} default image`,
        `The engine lacks ${options.defaultImage}, so tasks with no image, and --check, do not run on it unasked.`,
        `Run \`docker pull ${options.defaultImage}\`, or give --default-image.`,
      ),
    )
  if (name === "namespace")
    findings.push(
      images(backend),
      yield* Effect.catch(limits(backend), ({ message }) => Effect.succeed(failure(`${name} limits`, message))),
    )
  if (name === "namespace" || name === "docker") findings.push(yield* network(backend, ready))
  if (conform && ready) findings.push(yield* conformance(backend))
  return findings
}, Effect.scoped)

/** Opening the backend makes pods, so that waits for `conform`. */
const examineCluster = Effect.fnUntraced(function* (examination: Examination) {
  const survey = yield* Effect.result(surveyKubernetes(examination.options))
  if (Result.isFailure(survey)) return [failure("kubernetes", survey.failure.message)]
  const findings = survey.success.map(({ subject, detail, fix }) =>
    fix ? unavailable(`kubernetes ${subject}`, detail, fix) : ok(`kubernetes ${subject}`, detail),
  )
  if (findings.some(({ fix }) => fix)) return findings
  if (examination.options.kubernetes?.openNetwork) {
    const detail = "Whether network policies are enforced is not tested, so agents may reach whatever a pod can."
    findings.push(limited("kubernetes network", detail, "Leave out --kubernetes-open-network."))
  }
  if (examination.conform) return [...findings, ...(yield* examineOpened("kubernetes", examination))]
  const detail = "None was started, so neither the image nor the network policy was tried."
  return [...findings, limited("kubernetes pods", detail, "Add --check.")]
})

export const examineBackend = (name: BackendName, examination: Examination): Effect.Effect<ReadonlyArray<Finding>> =>
  name === "kubernetes" ? examineCluster(examination) : examineOpened(name, examination)
