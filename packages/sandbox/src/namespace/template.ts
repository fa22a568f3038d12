/** Looks up what a spec names: its image, its users and its mounts. */
import { posix } from "node:path"
import { Effect, type Scope } from "effect"
import { BASE_ENV, GRADER_HOME } from "../core/defaults.ts"
import { refuse, tryPromise, trySync } from "../core/errors.ts"
import { PATH } from "../core/host.ts"
import { idMap, lastId } from "../core/ids/map.ts"
import { isSameUser } from "../core/paths.ts"
import type { Template } from "../core/runtime.ts"
import { DEFAULT_WORKDIR, type ImageSource, type SandboxError, type SandboxSpec } from "../core/sandbox.ts"
import { stackOf } from "../images/links.ts"
import type { ImageStore } from "../images/store.ts"
import { createContainer, type Host } from "./container.ts"
import { hasProgram, type Identity, identityIn } from "../host/image.ts"
import { HOME, sharedIn } from "../host/layout.ts"
import { prepareMounts } from "../host/mounts.ts"
import type { Shape } from "./plan.ts"
import { topLayer } from "./top-layer.ts"

const AGENT: Identity = { uid: 1000, gid: 1000, groups: [], home: HOME }
/** LANG would make every program load a dozen more files, which say nothing that the C locale does not. */
const AGENT_ENV = { ...BASE_ENV, HOME, USER: "agent", SHELL: "/bin/bash", LC_CTYPE: "C.UTF-8" }

const containersFor = (host: Host, spec: SandboxSpec, image: Shape["image"], user: Identity) => {
  const shape: Shape = { image, user, limits: spec.limits ?? {}, mounts: prepareMounts(spec.mounts) }
  return { key: JSON.stringify(shape), create: createContainer(host, shape) }
}

/** The users are those in the etc/ of the backend's host folder. */
export const templateOnHost = (host: Host, spec: SandboxSpec): Effect.Effect<Template, SandboxError> =>
  trySync(() => {
    const env = { ...AGENT_ENV, ...spec.env }
    return {
      ...containersFor(host, spec, undefined, spec.user ? identityIn(stackOf(host.home), spec.user) : AGENT),
      workdir: posix.resolve("/", spec.workdir ?? DEFAULT_WORKDIR),
      env,
      grader: (user) =>
        trySync(() => {
          if (user) identityIn(stackOf(host.home), user)
          return { user: user || "agent", env: { ...env, ...GRADER_HOME.env } }
        }),
    }
  })

const tooFewIds = (): string => {
  const { lack } = idMap()
  const cause = lack ? `root is a sandbox's only user, since ${lack}` : `a sandbox's ids end at ${lastId()}`
  return `${cause}. The docker backend has no such limit`
}

export const templateOnImage = Effect.fnUntraced(function* (
  host: Host,
  images: ImageStore,
  source: ImageSource,
  spec: SandboxSpec,
): Effect.fn.Return<Template, SandboxError, Scope.Scope> {
  const { stack, version, ...image } = yield* images.unpacked(source)
  const title = `The image ${"name" in source ? source.name : source.context}`
  if (!(yield* trySync(() => hasProgram(stack, "bash", `${PATH}:${image.env.PATH ?? ""}`))))
    return yield* refuse(`${title} has no bash. Install it there`)
  if (image.lostOwner) return yield* refuse(`${title} cannot run here: ${image.lostOwner}, but ${tooFewIds()}`)

  const login = (user = image.user) =>
    trySync(() => {
      const identity = identityIn(stack, user)
      if (Math.max(identity.uid, identity.gid) > lastId())
        throw new Error(`${title} cannot run as ${user} here: ${tooFewIds()}`)
      return { user, identity, env: { ...BASE_ENV, PATH, HOME: identity.home, ...image.env, ...spec.env } }
    })
  const { identity, env } = yield* login(spec.user)
  const { entrypoint } = image
  const hasGuest = entrypoint.length > 0 && !isSameUser(spec.user ?? image.user, image.user)
  const top = yield* tryPromise(() => topLayer(sharedIn(host.home).layers, stack, identity, spec))
  const containers = yield* trySync(() => containersFor(host, spec, { ...top, stack, version, hasGuest }, identity))
  return { ...containers, entrypoint, workdir: posix.resolve("/", spec.workdir ?? image.workdir), env, grader: login }
})
