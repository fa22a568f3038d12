/**
 * The layer between an image and a sandbox's own files. Most tasks add only the placeholders of a few empty folders to
 * their image, and the same ones. Sandboxes share those in this layer, so that a reset runs no program to write them.
 * A task's other files are never shared, since a folder of a lower layer cannot be renamed.
 */
import { createHash } from "node:crypto"
import * as fs from "node:fs"
import { posix } from "node:path"
import { isWithin } from "../core/paths.ts"
import type { SandboxSpec } from "../core/sandbox.ts"
import { handOver } from "../host/home.ts"
import { type Identity, layerFor } from "../host/image.ts"
import type { Stack } from "../images/image.ts"
import { find, resolveIn } from "../images/links.ts"
import { placeFiles } from "./root.ts"

const MOST_FILES = 8
/** Folders that a sandbox has even if its image does not. */
const ADDED = ["/proc", "/dev", "/sys", "/tmp", "/etc"]

export interface TopLayer {
  readonly layer: string
  /** It holds the task's files. */
  readonly isSeeded: boolean
}

const made = new Map<string, Promise<void>>()

/** `layers` is the backend's folder of them. */
export const topLayer = async (layers: string, stack: Stack, user: Identity, spec: SandboxSpec): Promise<TopLayer> => {
  const { files, mounts = [] } = spec
  const base = layerFor(layers, stack)
  // A layer's folder would replace the owner and the mode of the image's, or its link.
  const isNew = (path: string): boolean => {
    const top = `/${posix.normalize(path).split("/")[1]}`
    const isTaken = [...ADDED, ...mounts.map(({ target }) => target)].some((taken) => isWithin(taken, top))
    return /^\/.*\/\.placeholder$/.test(path) && !isTaken && resolveIn(stack, top) === top && !find(stack, top)
  }
  const isShared = files.length <= MOST_FILES && files.every(({ path, content }) => !content.length && isNew(path))
  if (files.length === 0 || !isShared || user.uid !== 0 || user.gid !== 0) return { layer: base, isSeeded: false }

  const names = JSON.stringify(files.map(({ path, executable }) => [path, executable]))
  const layer = `${base}-${createHash("sha256").update(names).digest("hex").slice(0, 16)}`
  const make = async (): Promise<void> => {
    fs.rmSync(layer, { recursive: true, force: true })
    fs.cpSync(base, layer, { recursive: true, verbatimSymlinks: true })
    // The copy's folders get the server's umask, and would lend it to the sandbox's /etc.
    for (const name of ["", ...fs.readdirSync(layer, { recursive: true, encoding: "utf8" })])
      if (fs.lstatSync(posix.join(layer, name)).isDirectory()) fs.chmodSync(posix.join(layer, name), 0o755)
    await placeFiles(layer, files)
    handOver(layer)
  }
  if (!made.has(layer)) made.set(layer, make())
  return made.get(layer)!.then(
    () => ({ layer, isSeeded: true }),
    () => (made.delete(layer), { layer: base, isSeeded: false }),
  )
}
