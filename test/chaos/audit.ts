/** Holds the servers' run folders against the ledger. */
import { Effect } from "effect"
import { readRun, readTranscript } from "#runs"

/**
 * What is wrong with an episode's stored end, if anything. A reward is the sum of the lines in the sandbox, negative for
 * a wrong answer. So in units of the episode's number, its octal digits count how often each step ran.
 */
export const flawOf = (entry, record) => {
  const { backend, number, isRight, sent, seen, told, refusal, metKill, metRestart, metFullDisk } = entry
  if (told && (told.reward !== record?.reward || told.end !== record.end)) return "told but not stored"
  // The engine's faults outlast their strike.
  const isHarmed = metKill || backend === "docker"
  // A killed command's output cannot be had again, and a full disk may have lost a step.
  if (refusal && (record?.reward ?? null) === null && !isHarmed && !metFullDisk) return "not brought back"
  if (!record) return metRestart ? undefined : "lost though no server was stopped"
  if (record.reward === null) return isHarmed || metRestart ? undefined : "no reward, with no fault"
  const ran = record.reward / (isRight ? number : -number)
  if (!Number.isInteger(ran) || ran < 0 || ran >= 8 ** sent) return "a wrong reward"
  const times = Array.from({ length: sent }, (_, step) => (ran >> (3 * step)) & 7)
  if (times.some((count) => count > 1)) return "a step run twice"
  if (times.some((count, step) => count < ((seen >> step) & 1))) return "a wrong reward"
  if (!isHarmed && (record.end !== "finished" || seen !== 2 ** sent - 1)) return "a step that failed, with no fault"
  return undefined
}

const count = (counts, name) => (counts[name] = (counts[name] ?? 0) + 1)

/** Notes each flaw in the ledger, and gives the counts of the report. */
export const audit = async (ledger, steady, victim) => {
  const stored = new Map()
  const cameBack = {}
  const notBroughtBack = {}
  for (const folder of [steady, victim]) {
    for (const [index, record] of (await Effect.runPromise(readRun(folder))).episodes.entries()) {
      if (stored.has(record.episode)) ledger.fault("stored twice", record)
      stored.set(record.episode, record)
      const { calls } = Effect.runSync(readTranscript(folder, record))
      if (calls.filter(({ reply }) => reply).length !== record.steps)
        ledger.fault("a transcript of another length", record)
      if (record.reward !== null && !ledger.entries.has(record.episode)) ledger.fault("graded but never played", record)
      const began = Date.parse(record.started)
      const stop = folder === victim && ledger.stops.find(({ at, held }) => began < at && index >= held)
      if (stop)
        count(...(record.reward === null ? [notBroughtBack, record.detail ?? record.end] : [cameBack, stop.fault]))
    }
  }

  const counts = { started: {}, graded: {}, right: 0, wrong: 0, withIds: 0, nulls: {} }
  for (const [id, entry] of ledger.entries) {
    const record = stored.get(id)
    const flaw = flawOf(entry, record)
    count(counts.started, entry.backend)
    if (flaw) ledger.fault(flaw, { ...entry, record })
    if (!record) count(notBroughtBack, entry.refusal ?? "its group was played again")
    if (!record || record.reward === null) {
      count(counts.nulls, record?.end ?? "lost_with_its_server")
      continue
    }
    count(counts.graded, record.backend)
    count(counts, entry.isRight ? "right" : "wrong")
    if (entry.ids) counts.withIds++
  }
  return { ...counts, cameBack, notBroughtBack }
}

/** The least of each quarter of the samples, since what is live at a moment varies. */
export const quartersOf = (samples) =>
  [0, 1, 2, 3].map((at) => {
    const part = samples.slice(Math.floor((at * samples.length) / 4), Math.floor(((at + 1) * samples.length) / 4))
    return Math.round(Math.min(...part))
  })

/** The first quarter is the warm-up. */
export const grows = (quarters, allowed) => quarters[3] > quarters[1] + allowed
