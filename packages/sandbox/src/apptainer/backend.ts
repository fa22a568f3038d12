/** Sandboxes in Apptainer's containers, for the nodes of a cluster where bubblewrap cannot run. */
import { readFileSync } from "node:fs"
import { posix } from "node:path"
import { Cache, Effect, type Scope } from "effect"
import { InputError, messageOf, packageFile } from "#protocol"
import { makeBackend } from "../core/backend.ts"
import { BASE_ENV, DEFAULT_IMAGE, GRADER_HOME } from "../core/defaults.ts"
import { refuse, trySync } from "../core/errors.ts"
import { findProgram, linuxIsAtLeast, PATH } from "../core/host.ts"
import { removeTrees } from "../core/ids/owner.ts"
import { isRoot } from "../core/paths.ts"
import type { ContainerRuntime } from "../core/runtime.ts"
import { type Backend, DEFAULT_WORKDIR } from "../core/sandbox.ts"
import { supervisorScript } from "../core/shell/session.ts"
import { resolveIn } from "../images/links.ts"
import { titleOf } from "../images/recipe.ts"
import type { ImageStore } from "../images/store.ts"
import { openHome } from "../host/home.ts"
import { hasProgram } from "../host/image.ts"
import { place, sharedIn } from "../host/layout.ts"
import { prepareMounts } from "../host/mounts.ts"
import { seccompFilter } from "../host/seccomp.ts"
import { placeImageTools } from "../host/tools.ts"
import { type Egress, noEgress } from "../network/egress.ts"
import { type Apptainer, SECCOMP_PROFILE, TOOLS } from "./command.ts"
import { createContainer, seccompFile } from "./container.ts"
import { bytesIn, openMonitor } from "./monitor.ts"
import { findApptainer } from "./probe.ts"
import { copyImage } from "./root.ts"

export interface ApptainerOptions {
  readonly images: ImageStore
  readonly egress: Egress
  /** For tasks that name no image. It needs bash, git and Python. */
  readonly defaultImage?: string | undefined
  /** How many started containers are kept ready. */
  readonly poolSize?: number
}

const DEFAULT_POOL_SIZE = 4
const NO_NAMESPACES = "Apptainer can make no user namespace here"
const ONE_USER = "its sandboxes have one user. Use namespace or docker"

const unavailable = (error: unknown): InputError =>
  new InputError({ message: `The apptainer backend does not work here: ${messageOf(error)}.` })

/** Succeeds where Apptainer can start a container. */
export const probeApptainer: Effect.Effect<Apptainer, InputError> = Effect.tryPromise({
  try: findApptainer,
  catch: unavailable,
})

const lacksOf = ({ hasRoot }: Apptainer): NonNullable<Backend["lacks"]> => {
  const cause = (linux: string): string => (hasRoot ? `it needs Linux ${linux} and perl` : NO_NAMESPACES)
  const has = (linux: string): boolean => hasRoot && linuxIsAtLeast(linux) && findProgram("perl", PATH) !== undefined
  const fix = "Give --task-default metadata.keep_services=false if the tests need no process of the agent's"
  return {
    users: ONE_USER,
    ...(!has("5.12") && { keep_services: `${cause("5.12")}. ${fix}` }),
    ...(!has("5.14") && { process_limit: cause("5.14") }),
  }
}

const prepareHome = async (home: string): Promise<void> => {
  const shared = sharedIn(home)
  place(seccompFile(home), SECCOMP_PROFILE)
  place(shared.filter, seccompFilter())
  place(shared.enter, readFileSync(packageFile("packages/sandbox/assets/enter.pl")))
  await placeImageTools(shared.imageTools, supervisorScript(), TOOLS)
}

export const apptainerBackend = Effect.fnUntraced(function* ({
  images,
  egress,
  defaultImage = DEFAULT_IMAGE,
  poolSize = DEFAULT_POOL_SIZE,
}: ApptainerOptions): Effect.fn.Return<Backend, InputError, Scope.Scope> {
  const apptainer = yield* probeApptainer
  const home = yield* Effect.mapError(openHome, unavailable)
  yield* Effect.uninterruptible(Effect.tryPromise({ try: () => prepareHome(home), catch: unavailable }))
  const lacks = lacksOf(apptainer)
  const scope = yield* Effect.scope
  const remove = (folder: string) =>
    Effect.forkIn(
      Effect.promise(() => removeTrees([folder])),
      scope,
      { uninterruptible: true, startImmediately: true },
    )
  const host = { apptainer, home, remove, monitor: yield* openMonitor(home), countsProcesses: !lacks.process_limit }
  const sizes = yield* Cache.make({
    capacity: Infinity,
    lookup: (root: string) => Effect.promise(async () => (await bytesIn([root])).get(root) ?? 0),
  })

  const resolve: ContainerRuntime["resolve"] = Effect.fnUntraced(function* (spec) {
    const { image: source = { name: defaultImage }, limits = {} } = spec
    const image = yield* images.flattened(source)
    const title = `The image ${titleOf(source)}`
    if (image.lostOwner) return yield* refuse(`${title} cannot run on apptainer: ${image.lostOwner}, but ${ONE_USER}`)
    if (!(yield* trySync(() => hasProgram(image.stack, "bash", `${PATH}:${image.env.PATH ?? ""}`))))
      return yield* refuse(`${title} has no bash. Install it there`)
    if (lacks.process_limit && limits.processes !== undefined)
      return yield* refuse(`The apptainer backend cannot limit a task's processes: ${lacks.process_limit}`)

    const env = { ...BASE_ENV, PATH, HOME: "/root", ...(!spec.image && { LANG: "C.UTF-8" }), ...image.env, ...spec.env }
    const login = (user = image.user) =>
      isRoot(user)
        ? Effect.succeed({ user, env: { ...env, ...(!spec.image && GRADER_HOME.env) } })
        : refuse(`${title} cannot run as ${user} on apptainer: ${ONE_USER}`)
    yield* login(spec.user)
    const mounts = yield* trySync(() =>
      prepareMounts(spec.mounts).map((mount) => ({
        ...mount,
        target: resolveIn(image.stack, mount.target),
        readOnly: true,
      })),
    )
    const shape = { imageBytes: yield* Cache.get(sizes, image.root), limits, mounts }
    return {
      key: JSON.stringify([image.digest, image.version, shape]),
      create: createContainer(host, shape, (root) => copyImage(image.root, root)),
      workdir: posix.resolve("/", spec.workdir ?? (spec.image ? image.workdir : DEFAULT_WORKDIR)),
      env,
      entrypoint: spec.image && image.entrypoint,
      grader: login,
    }
  })

  return yield* makeBackend({
    name: "apptainer",
    provides: new Set(["processes", "python", "git", "image", "mounts"]),
    lacks,
    prefetch: (source) => Effect.scoped(images.flattened(source)),
    resolve,
    egress: apptainer.hasRoot ? egress : noEgress(`${NO_NAMESPACES}. Give --default-network none`),
    pool: { size: poolSize, capacity: poolSize },
    local: true,
    slowSidecars: true,
  }).pipe(Effect.mapError(unavailable))
})
