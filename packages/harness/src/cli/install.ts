/** Installs a CLI and its Node from the user's npm registry, once, at exact versions. No install script is run. */
import { Effect } from "effect"
import { execFile } from "node:child_process"
import * as fs from "node:fs"
import { join } from "node:path"
import { promisify } from "node:util"
import { InputError } from "#protocol"
import { cacheFolder } from "#sandbox"

import { asset, fill } from "../text.ts"
import { type Adapter, adapters } from "./adapter.ts"

export type Release = Pick<Adapter, "package" | "version">

/** The newest that any of the CLIs asks for. */
const nodeRelease: Release = { package: `node-linux-${process.arch}`, version: "24.16.0" }

export const installFolder = (release: Release): string =>
  join(cacheFolder(), "drivers-v1", `${release.package.replace("/", "+")}@${release.version}`)

export const isInstalled = (adapter: Adapter): boolean =>
  [adapter, nodeRelease].every((release) => fs.existsSync(installFolder(release)))

/** Where a sandbox sees the installs. */
export const mounted = "/opt/tackroom"
export const node = `${mounted}/node/node_modules/${nodeRelease.package}/bin/node`

export const installMounts = (
  adapter: Adapter,
  folder: string = installFolder(adapter),
): Array<{ source: string; target: string }> => [
  { source: installFolder(nodeRelease), target: `${mounted}/node` },
  { source: folder, target: `${mounted}/cli` },
]

export const commandOf = ({ program, native }: Adapter): Array<string> => [
  ...(native ? [] : [node]),
  `${mounted}/cli/node_modules/${fill(program, { arch: process.arch })}`,
]

/** The shipped lock file, which fixes every dependency of a pinned version by its hash. */
const lockOf = (release: Release): string | undefined => {
  const [name] =
    [...adapters].find(([, pinned]) => pinned.package === release.package && pinned.version === release.version) ?? []
  return name && asset(`drivers/${name}.lock.json`)
}

const run = promisify(execFile)

/** As confined as in an episode, but that it may write to its own folder. */
const firstRunArguments = (adapter: Adapter, folder: string): Array<string> =>
  [
    ["--unshare-all", "--die-with-parent", "--clearenv", "--cap-drop", "ALL", "--proc", "/proc", "--dev", "/dev"],
    ["--tmpfs", "/tmp", "--setenv", "HOME", "/tmp"],
    ...["/usr", "/bin", "/lib", "/lib64"].map((system) => ["--ro-bind-try", system, system]),
    ...installMounts(adapter, folder).map(({ source, target }) => [
      source === folder ? "--bind" : "--ro-bind",
      source,
      target,
    ]),
    commandOf(adapter),
    adapter.first_run ?? [],
  ].flat()

const installRelease = async (release: Release | Adapter, signal: AbortSignal): Promise<void> => {
  const folder = installFolder(release)
  if (fs.existsSync(folder)) return
  fs.mkdirSync(join(folder, ".."), { recursive: true })
  // Built beside its place and moved there whole, so that a folder that exists is complete.
  const draft = fs.mkdtempSync(`${folder}.partial-`)
  try {
    const lock = lockOf(release)
    fs.writeFileSync(
      join(draft, "package.json"),
      JSON.stringify({ name: "driver", dependencies: { [release.package]: release.version } }),
    )
    if (lock) fs.writeFileSync(join(draft, "package-lock.json"), lock)
    await run(
      "npm",
      [lock ? "ci" : "install", "--prefix", draft, "--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"],
      { cwd: draft, signal },
    )
    if ("first_run" in release) await run("bwrap", firstRunArguments(release, draft), { signal })
    // Any user may be the sandbox's. Some packages make their bundled programs executable at first use, which a read-only mount forbids.
    await run("chmod", ["-R", "a+rx", draft], { signal })
    if (!fs.existsSync(folder)) fs.renameSync(draft, folder)
  } finally {
    fs.rmSync(draft, { recursive: true, force: true })
  }
}

export const install = (adapter: Adapter): Effect.Effect<void, InputError> =>
  Effect.forEach(
    [nodeRelease, adapter],
    (release) =>
      Effect.tryPromise({
        try: (signal) => installRelease(release, signal),
        catch: (error) =>
          new InputError({
            message: `Cannot install ${release.package}@${release.version}. ${String(error).slice(0, 1500)}`,
          }),
      }),
    { discard: true },
  )
