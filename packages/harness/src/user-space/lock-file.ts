/** Where a space file's lock is kept: beside it, or in the user's state folder if that cannot be written. */
import { Result } from "effect"
import { hash, randomUUID } from "node:crypto"
import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs"
import { homedir } from "node:os"
import { dirname, join, resolve } from "node:path"
import { type Lock, type Read, readLock, refuse, writeLock } from "#harness-space"
import { messageOf } from "#protocol"

export interface LockFile {
  readonly file: string
  readonly lock: Lock | undefined
  readonly save: (lock: Lock) => Read<void>
}

const textIn = (file: string): Read<string | undefined> =>
  Result.orElse(
    Result.try(() => (existsSync(file) ? new TextDecoder().decode(readFileSync(file)) : undefined)),
    (cause) => refuse(`Cannot read the lock ${file}: ${messageOf(cause)}`),
  )

const replace = (file: string, text: string): void => {
  const draft = `${file}.${randomUUID()}`
  mkdirSync(dirname(file), { recursive: true })
  try {
    writeFileSync(draft, text, { flush: true })
    renameSync(draft, file)
  } finally {
    if (existsSync(draft)) rmSync(draft)
  }
}

export const openLock = (spaceFile: string): Read<LockFile> =>
  Result.gen(function* () {
    const beside = `${spaceFile}.lock`
    const shipped = yield* textIn(beside)
    // The name follows the lock beside the file, so that a copy in the state folder only ever continues that one.
    const name = hash("sha256", JSON.stringify([resolve(spaceFile), shipped])).slice(0, 32)
    const aside = join(process.env.XDG_STATE_HOME || join(homedir(), ".local/state"), "tackroom/locks", `${name}.lock`)
    const continued = yield* textIn(aside)
    const [file, text] = continued === undefined ? [beside, shipped] : [aside, continued]
    const lock = text === undefined ? undefined : yield* readLock(file, text)

    const save = (next: Lock): Read<void> => {
      const written = writeLock(next)
      const unchanged = lock !== undefined && written === writeLock(lock)
      if (unchanged && file === beside) return Result.void
      const first = Result.try(() => replace(beside, written))
      if (Result.isSuccess(first)) return Result.succeed(file === aside ? rmSync(aside, { force: true }) : undefined)
      if (unchanged) return Result.void
      return Result.orElse(
        Result.try(() => replace(aside, written)),
        (cause) =>
          refuse(
            `Cannot write the lock ${beside} (${messageOf(first.failure)}), or a copy in the state folder (${messageOf(cause)}). It keeps held-out harnesses out of training. Make either writable, or set XDG_STATE_HOME to a folder that is.`,
          ),
      )
    }
    return { file, lock, save }
  })
