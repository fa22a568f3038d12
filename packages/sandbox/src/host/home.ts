/** The host folder that holds one server's sandboxes. */
import * as fs from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { Effect, type Scope } from "effect"
import { tryPromise, trySync } from "../core/errors.ts"
import { heartbeatOf, openOwnedFolder } from "../core/heartbeat.ts"
import { sandboxOwner } from "../core/host.ts"
import { removeTrees } from "../core/ids/owner.ts"
import { keepSweeping, type Owned } from "../core/orphans.ts"
import type { SandboxError } from "../core/sandbox.ts"

const PREFIX = "tackroom-sandboxes-"

const remove = (home: string): Effect.Effect<void> =>
  Effect.promise(async () => (fs.existsSync(home) ? removeTrees([home]) : undefined))

const isOurUsers = (path: string): boolean => {
  const found = fs.lstatSync(path, { throwIfNoEntry: false })
  return found?.isDirectory() === true && found.uid === (sandboxOwner()?.uid ?? process.getuid?.())
}

const homesIn = async (parent: string): Promise<Array<Owned>> =>
  (await fs.promises.readdir(parent))
    .filter((name) => name.startsWith(PREFIX) && isOurUsers(join(parent, name)))
    .map((name) => ({ heartbeat: heartbeatOf(join(parent, name)), remove: remove(join(parent, name)) }))

/** While it is open, the homes of dead servers are removed. */
export const openHome: Effect.Effect<string, SandboxError, Scope.Scope> = Effect.gen(function* () {
  const parent = yield* trySync(() => fs.realpathSync(tmpdir()))
  yield* keepSweeping(tryPromise(() => homesIn(parent)))
  return yield* openOwnedFolder(parent, PREFIX, remove)
})

/** Gives a folder and all in it to the user that runs sandboxes. */
export const handOver = (folder: string): void => {
  const owner = sandboxOwner()
  if (!owner) return
  for (const name of [...fs.readdirSync(folder, { recursive: true, encoding: "utf8" }), ""])
    fs.lchownSync(join(folder, name), owner.uid, owner.gid)
}
