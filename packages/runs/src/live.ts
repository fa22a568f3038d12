/**
 * The folder `live` of a server's run. All of an episode's calls go into the file that was newest at its reset, and a
 * file is deleted when its episodes have ended. So the folder stays small with no rewriting.
 */
import { Array as Arr, Effect, Result, type Scope } from "effect"
import * as fs from "node:fs"
import { join } from "node:path"
import { type LiveCall, type LiveLog, noPast } from "#engine"
import { type InputError, isAbandoned, limits } from "#protocol"
import { onDisk, readJournal } from "./journal.ts"
import { readRun, readTranscript } from "./run.ts"

const VERSION = 1
const FILE_BYTES = 16 * 2 ** 20

interface LiveFile {
  readonly path: string
  readonly fd: number
  bytes: number
  unwritten: string
  episodes: number
}

const flush = (file: LiveFile): void => {
  const lines = file.unwritten
  file.unwritten = ""
  if (lines !== "") Result.try(() => (file.bytes += fs.writeSync(file.fd, lines)))
}

const close = (file: LiveFile): void => {
  flush(file)
  fs.closeSync(file.fd)
}

const readPast = Effect.fnUntraced(function* (dir: string, files: ReadonlyArray<string>, before: string) {
  const live = new Map<string, Array<LiveCall>>()
  const take = (value: unknown): void => {
    const line = value as (LiveCall & { readonly version: number }) | undefined
    if (line?.version !== VERSION) return
    const calls = live.get(line.episode) ?? live.set(line.episode, []).get(line.episode)!
    // The first is what the policy saw. A later one is from a server that played the episode again.
    calls[line.call] ??= line
  }
  for (const file of files) yield* readJournal(file, take)
  const { episodes } = yield* readRun(dir)
  for (const { episode } of episodes) live.delete(episode)
  const records = episodes
    .filter(({ started, end }) => started < before && !isAbandoned(end))
    .slice(-limits.scorableEpisodes)
  const members = Arr.groupBy(records, ({ attempt = "" }) => attempt)
  return {
    live,
    ended: new Map(
      records.map((record) => [record.episode, { record, transcript: Effect.orDie(readTranscript(dir, record)) }]),
    ),
    rewards: (attempt: string) => members[attempt]?.map(({ reward }) => reward) ?? [],
  }
})

/** For a folder that `openRun` holds. Let the scope outlive the engine. */
export const openLiveLog = Effect.fnUntraced(function* (
  dir: string,
  leaseSeconds: number,
): Effect.fn.Return<LiveLog, InputError, Scope.Scope> {
  const [folder, openedAt] = [join(dir, "live"), new Date()]
  const remove = (path: string): void => fs.rmSync(path, { force: true })
  const earlier = yield* onDisk(folder, () => {
    fs.mkdirSync(folder, { recursive: true })
    const paths = fs
      .readdirSync(folder)
      .toSorted()
      .map((name) => join(folder, name))
    for (const path of paths) if (fs.statSync(path).mtimeMs < +openedAt - 1000 * leaseSeconds) remove(path)
    return paths.filter(fs.existsSync)
  })
  let past = yield* readPast(dir, earlier, openedAt.toISOString()).pipe(
    Effect.catch(({ message }) => Effect.as(Effect.logWarning(`No episode can be brought back. ${message}`), noPast)),
    Effect.uninterruptible,
    Effect.cached,
  )
  const expire = Effect.sync(() => {
    past = Effect.succeed(noPast)
    earlier.forEach(remove)
  })
  yield* Effect.forkScoped(Effect.delay(expire, 1000 * leaseSeconds))

  const fileOf = new Map<string, LiveFile>()
  let newest: LiveFile | undefined
  let made = 0
  const release = (file: LiveFile | undefined): void => {
    if (!file || file.episodes > 0 || file === newest) return
    close(file)
    remove(file.path)
  }
  const retire = (): void => {
    const full = newest
    newest = undefined
    release(full)
  }
  const enter = (episode: string): void => {
    if (newest && newest.bytes > FILE_BYTES) retire()
    const path = join(folder, `${+openedAt}-${made}.jsonl`)
    if (!newest) [newest, made] = [{ path, fd: fs.openSync(path, "a"), bytes: 0, unwritten: "", episodes: 0 }, made + 1]
    newest.episodes++
    fileOf.set(episode, newest)
  }
  yield* Effect.addFinalizer(() =>
    Effect.sync(() => {
      past = Effect.succeed(noPast)
      retire()
      new Set(fileOf.values()).forEach(close)
      fileOf.clear()
      Result.try(() => fs.rmdirSync(folder))
    }),
  )

  return {
    past: Effect.suspend(() => past),
    add: (call) =>
      void Result.try(() => {
        if (call.call === 0 && !fileOf.has(call.episode)) enter(call.episode)
        const file = fileOf.get(call.episode)
        if (!file) return
        // Calls that are ready together are stored in one system call, as their answers are sent in one.
        if (file.unwritten === "") process.nextTick(flush, file)
        // A line begins with its break, so that one which a full disk has torn spoils no other.
        file.unwritten += `\n${JSON.stringify({ version: VERSION, ...call })}`
      }),
    drop: (episode) => {
      const file = fileOf.get(episode)
      if (!file) return
      fileOf.delete(episode)
      file.episodes--
      release(file)
    },
  }
})
