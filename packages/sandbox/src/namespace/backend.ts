/** Sandboxes in Linux namespaces, on the host's system or on an image. */
import { readFileSync } from "node:fs"
import { Effect, type Scope } from "effect"
import { InputError, messageOf, packageFile } from "#protocol"
import { makeBackend } from "../core/backend.ts"
import { refuse } from "../core/errors.ts"
import { idMap } from "../core/ids/map.ts"
import type { Backend, Capability } from "../core/sandbox.ts"
import { supervisorScript } from "../core/shell/session.ts"
import type { ImageStore } from "../images/store.ts"
import { type Egress, noEgress } from "../network/egress.ts"
import { handOver, openHome } from "../host/home.ts"
import { placeLayers } from "../host/image.ts"
import { openLauncher } from "./launcher.ts"
import { CONTROLLERS } from "./limits.ts"
import { place, prepareSystem, sharedIn, systemHas } from "../host/layout.ts"
import { findBubblewrap, imagesWork } from "./probe.ts"
import { FILTERED_ARCHITECTURES, seccompFilter } from "../host/seccomp.ts"
import { templateOnHost, templateOnImage } from "./template.ts"
import { placeHostTools, placeImageTools } from "../host/tools.ts"

export interface NamespaceOptions {
  /** Host paths that no sandbox may see, even if they lie in a system folder. Tackroom's own is always one. */
  readonly hide?: ReadonlyArray<string>
  /** How many started sandboxes are kept ready for each image, user, limits and mounts in recent use. */
  readonly poolSize?: number
  readonly images?: ImageStore
  readonly egress?: Egress
  /** With false, only rlimits are used, as on a machine that allows no cgroups. */
  readonly cgroups?: boolean
  /** Linux gives each a table of all file systems, so their cost grows with the square of the sandboxes. */
  readonly memoryCgroups?: boolean
}

const DEFAULT_POOL_SIZE = 8
const NO_IMAGES =
  "The namespace backend cannot run images here. It needs Linux 5.12 or newer with glibc and perl, on x86-64 or ARM64, " +
  "and a TMPDIR that can hold an overlay, such as one on ext4 or XFS"

const TMPDIR_FIX = "Set TMPDIR to a folder that every user can reach, and that allows programs"

const unavailable = (error: unknown): InputError =>
  new InputError({ message: `The namespace backend does not work here: ${messageOf(error)}.` })

/** Succeeds where bubblewrap can start a sandbox. */
export const probeNamespace: Effect.Effect<string, InputError> = Effect.tryPromise({
  try: findBubblewrap,
  catch: unavailable,
})

/** Fills the backend's host folder with what its sandboxes share. */
const prepareHome = async (home: string, hide: ReadonlyArray<string>, forImages: boolean) => {
  const shared = sharedIn(home)
  const system = prepareSystem(home, [...hide, home, packageFile(".")])
  placeHostTools(shared.hostTools, supervisorScript())
  place(shared.filter, seccompFilter())
  place(shared.enter, readFileSync(packageFile("packages/sandbox/assets/enter.pl")))
  place(shared.starter, readFileSync(packageFile("packages/sandbox/assets/starter.pl")))
  placeLayers(shared.layers)
  const hasTools =
    forImages &&
    FILTERED_ARCHITECTURES.includes(process.arch) &&
    (await placeImageTools(shared.imageTools, supervisorScript()).then(
      () => true,
      () => false,
    ))
  handOver(home)
  return { system, runsImages: hasTools && (await imagesWork(home)) }
}

export const namespaceBackend = Effect.fnUntraced(function* ({
  hide = [],
  poolSize = DEFAULT_POOL_SIZE,
  images,
  egress = noEgress("it was opened without one"),
  cgroups = true,
  memoryCgroups = process.env.TACKROOM_MEMORY_CGROUPS !== "none",
}: NamespaceOptions = {}): Effect.fn.Return<Backend, InputError, Scope.Scope> {
  const bwrap = yield* probeNamespace
  const home = yield* Effect.mapError(openHome, unavailable)
  const { system, runsImages } = yield* Effect.uninterruptible(
    Effect.tryPromise({ try: () => prepareHome(home, hide, images !== undefined), catch: unavailable }),
  )
  const controllers = CONTROLLERS.filter((name) => cgroups && (memoryCgroups || name !== "memory"))
  const launcher = yield* openLauncher(bwrap, home, controllers)
  const host = { home, launcher, system }
  const withImages = runsImages ? images : undefined

  const provides = new Set<Capability>(["processes", "mounts"])
  if (systemHas("python3")) provides.add("python")
  if (systemHas("git")) provides.add("git")
  if (withImages) provides.add("image")
  const { lack } = idMap()
  if (withImages && !lack) provides.add("users")

  return yield* makeBackend({
    name: "namespace",
    provides,
    ...(withImages && lack && { lacks: { users: lack } }),
    egress,
    local: true,
    pool: { size: poolSize },
    warm: { files: [] },
    resolve: (spec) => {
      if (!spec.image) return templateOnHost(host, spec)
      return withImages ? templateOnImage(host, withImages, spec.image, spec) : refuse(NO_IMAGES)
    },
    ...(withImages && { prefetch: (source) => Effect.scoped(withImages.unpacked(source)) }),
  }).pipe(Effect.mapError(({ message }) => unavailable(`${message}. ${TMPDIR_FIX}`)))
})
