/** Finds the tasks in a folder. */
import { realpathSync, statSync } from "node:fs"
import { basename } from "node:path"
import { messageOf } from "#protocol"
import { loadDataFile } from "./data-file.ts"
import { type Loaded, type Refusal, type Side, sideNamed } from "./divide.ts"
import type { FolderOptions } from "./harbor/blueprint.ts"
import { entriesOf } from "./harbor/files.ts"
import { loadTaskFolder } from "./harbor/load.ts"

const maxDepth = 4
const taskMark = /^(task\.toml|instruction\.md)$/i
/** As in train.jsonl or test-00000-of-00001.json.gz. */
const splitFile = /^([a-z]+)(?:-.*)?\.jsonl?(?:\.gz)?$/i

const orRefused = (task: string, load: () => ReadonlyArray<Loaded | Refusal>): ReadonlyArray<Loaded | Refusal> => {
  try {
    return load()
  } catch (error) {
    return [{ task, message: messageOf(error) }]
  }
}

const search = (
  options: FolderOptions,
  folder: string,
  trail: ReadonlyArray<string>,
  side?: Side,
): ReadonlyArray<Loaded | Refusal> => {
  const id = trail.join("/") || basename(folder)
  return orRefused(id, () => {
    const entries = entriesOf(folder)
    if (entries.some(({ name }) => taskMark.test(name))) {
      // A task that is itself called "test" declares nothing.
      return [loadTaskFolder({ root: folder, id, top: entries, side }, options)]
    }
    const inner = sideNamed(trail.at(-1) ?? "") ?? side
    const found = (trail.length < maxDepth ? entries : []).flatMap((entry) => {
      const [path, within] = [`${folder}/${entry.name}`, [...trail, entry.name]]
      if (/^(\.|__MACOSX$)/.test(entry.name)) return []
      return orRefused(within.join("/"), () => {
        if (entry.isDirectory() || (entry.isSymbolicLink() && statSync(path).isDirectory()))
          return search(options, path, within, inner)
        const fileSide = sideNamed(splitFile.exec(entry.name)?.[1] ?? "")
        return fileSide ? loadDataFile(path, { name: within.join("/"), side: fileSide }) : []
      })
    })
    return found.length > 0 ? found : [{ task: id, message: "it has no task.toml, and no task folder inside" }]
  })
}

export const loadFolder = (folder: string, options: FolderOptions): ReadonlyArray<Loaded | Refusal> =>
  search(options, realpathSync(folder), [])
