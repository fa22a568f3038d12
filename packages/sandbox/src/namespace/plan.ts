/** Turns what a sandbox is, and who is to work in it, into an order for the launcher. */
import { join } from "node:path"
import { GRADER_HOME } from "../core/defaults.ts"
import { lastId } from "../core/ids/map.ts"
import type { Limits } from "../core/sandbox.ts"
import { enterArgs } from "../host/enter.ts"
import type { Identity } from "../host/image.ts"
import type { Stack } from "../images/image.ts"
import { resolveIn } from "../images/links.ts"
import { HOME, ISOLATION, sharedIn, type System, TOOLS } from "../host/layout.ts"
import { isWithin } from "../core/paths.ts"
import { PATH } from "../core/host.ts"
import type { Launch } from "./messages.ts"
import type { TopLayer } from "./top-layer.ts"
import type { Mount } from "../host/mounts.ts"

/** All that must be known before a supervisor starts. Sandboxes of one shape share a warm pool. */
export interface Shape {
  /** `hasGuest` says that another user will start processes there, which the agent must be able to signal. */
  readonly image:
    | (TopLayer & { readonly stack: Stack; readonly version: string; readonly hasGuest: boolean })
    | undefined
  readonly user: Identity
  readonly limits: Limits
  readonly mounts: ReadonlyArray<Mount>
}

export interface GraderPlan {
  readonly user: Identity
  readonly privateFolders: ReadonlyArray<string>
  /** What the names of their host folders start with. */
  readonly volumes: string
  /** The agent's launch, if it lives on. */
  readonly beside?: number | undefined
  /** It is no grader, but another user in that launch's namespaces and under its limits. */
  readonly asGuest?: boolean
}

export const volumeOf = ({ volumes }: GraderPlan, index: number): string => `${volumes}-${index}`

export const planLaunch = (home: string, system: System, folder: string, shape: Shape, grader?: GraderPlan): Launch => {
  const { image, limits } = shape
  const shared = sharedIn(home)
  const user = grader?.user ?? shape.user
  const locate = (path: string): string => (image ? resolveIn(image.stack, path) : path)

  const mounts = (grader ? [] : shape.mounts).map((mount, index) => ({
    ...mount,
    volume: mount.staged ? join(folder, `mount-${index}`) : mount.source,
  }))
  const staged = mounts.filter(({ staged }) => staged).map(({ source, volume }) => [source, volume] as const)
  const privates = grader?.privateFolders.map((path, index) => ({ volume: volumeOf(grader, index), path })) ?? []
  const binds = [
    ...mounts.map(({ volume, target }) => ({ readOnly: true, volume, path: locate(target) })),
    ...privates.map((bind) => ({ readOnly: false, ...bind })),
  ].sort((a, b) => a.path.length - b.path.length)

  const mountPoints = image ? ["/proc", "/dev"] : system.mountPoints
  const misplaced = binds.find(({ path }) => path === "/" || mountPoints.some((point) => isWithin(point, path)))
  if (misplaced) throw new Error(`Nothing can be mounted on ${misplaced.path}. Use another folder`)

  const common = {
    folder,
    volumes: [...staged.map(([, volume]) => volume), ...privates.map(({ volume }) => volume)],
    staged,
    filter: shared.filter,
    limits,
    role: grader && !grader.asGuest ? "grader" : "agent",
    beside: grader?.beside,
  } as const
  const isBeside = grader?.beside !== undefined
  const run = [`${TOOLS}/bash`, "--norc", `${TOOLS}/supervisor`, grader ? "cold" : "warm"]
  // Without SHELL, bash would look its user up, through whatever modules the image names.
  const env = { PATH: image ? TOOLS : PATH, SHELL: "/bin/bash" }

  if (image) {
    const tools = { readOnly: true, volume: shared.imageTools, path: TOOLS }
    const layout = isBeside
      ? { folders: [], binds, hidden: shape.mounts.map(({ target }) => locate(target)) }
      : { folders: [...mountPoints, "/sys", locate("/tmp")], binds: [tools, ...binds], hidden: [] }
    const role = grader?.asGuest ? "within" : isBeside ? "beside" : common.role
    return {
      ...common,
      root: { image: image.stack, layer: image.layer, enter: shared.enter },
      args: enterArgs({
        ...layout,
        user,
        lastId: lastId(),
        role,
        scopesSignals: role === "agent" && !image.hasGuest,
        env,
        run,
      }),
    }
  }

  const writable = isBeside ? [] : ["/tmp", ...(grader ? [] : [HOME])]
  const folders = [...mountPoints, ...writable, ...binds.map(({ path }) => path)]
  return {
    ...common,
    root: { skeleton: { folders, links: system.links } },
    args: [
      [...system.mounts, ...ISOLATION, "--uid", String(user.uid), "--gid", String(user.gid), "--disable-userns"],
      ["--ro-bind", shared.hostTools, TOOLS, ...(grader ? ["--dir", GRADER_HOME.path] : [])],
      binds.flatMap(({ readOnly, volume, path }) => [readOnly ? "--ro-bind" : "--bind", volume, path]),
      Object.entries(env).flatMap((variable) => ["--setenv", ...variable]),
      ["--unsetenv", "OLDPWD", ...run],
    ].flat(),
  }
}
