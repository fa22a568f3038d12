/** A scripted trainer that notes all that it sends and is told. */
import { hash } from "node:crypto"
import { setTimeout as sleep } from "node:timers/promises"
import { TackroomError } from "#client"

/** A fault that may cost an episode something. */
class Harm {
  /** Odd while it is going on. */
  turns = 0
  async during(fault) {
    this.turns++
    await fault().finally(() => this.turns++)
  }
  /** The function says whether it has gone on at any time since. */
  watch() {
    const { turns } = this
    return () => turns % 2 === 1 || turns !== this.turns
  }
}

const digestOf = (ids) => hash("sha1", Uint32Array.from(ids))

export class Ledger {
  sandboxKills = new Harm()
  restarts = new Harm()
  fullDisks = new Harm()
  stalls = 0
  replays = 0
  failedToStart = 0
  /** By backend. */
  graded = {}
  /** For each stop of the victim: the fault, the time, and how many episodes its folder then held. */
  stops = []
  faults = []
  entries = new Map()

  constructor(client, ids, leaseSeconds) {
    Object.assign(this, { client, ids, leaseSeconds })
  }

  fault(what, about) {
    this.faults.push(`${what}: ${JSON.stringify(about)}`)
    if (this.faults.length <= 20) console.error(this.faults.at(-1).slice(0, 500))
  }

  /** Step k adds a line with the episode's own number times 8^k, and its answer. `lines` of output follow the file. */
  #command(entry, lines) {
    const added = entry.number * 8 ** entry.sent++
    const more = lines > 0 ? ` && seq ${entry.number} ${entry.number + lines}` : ""
    return `echo ${added} ${entry.isRight ? 42 : 41} >> sum.txt && cat sum.txt${more}`
  }

  /** `collect` plays a lost group again, and does not say why. */
  #noteRefusals(episode, met) {
    const step = episode.step.bind(episode)
    episode.step = (...given) =>
      step(...given).catch((error) => {
        if (error instanceof TackroomError)
          Object.assign(this.entries.get(episode.id), met(), { refusal: error.message.replaceAll(episode.id, "ID") })
        throw error
      })
  }

  async play({ backend, size, steps, ids, lines, pauseMs, drawIsRight }) {
    const played = new Map()
    const [kill, restart, fullDisk] = [this.sandboxKills.watch(), this.restarts.watch(), this.fullDisks.watch()]
    const met = () => ({ metKill: kill(), metRestart: restart(), metFullDisk: fullDisk() })
    const policy = async (observation, episode) => {
      const { call, messages, prompt_ids } = observation
      if (call === 0) {
        const number = 1_000_003 + this.entries.size
        this.entries.set(episode.id, { backend, ids, number, isRight: drawIsRight(), sent: 0, seen: 0 })
        this.#noteRefusals(episode, met)
      }
      const entry = this.entries.get(episode.id)
      // A command that was killed may or may not have added its line. One that shows it has.
      if (call > 0 && messages.at(-1).content.includes(`${entry.number * 8 ** (call - 1)} 4`))
        entry.seen |= 1 << (call - 1)
      if (ids && !this.ids.isRight(observation, played.get(episode)))
        this.fault("wrong ids", { episode: episode.id, call })
      played.set(episode, undefined)
      if (this.stalls > 0 && this.stalls--) await sleep(this.leaseSeconds * 1000 + 2000)
      if (pauseMs) await sleep(pauseMs)

      const command = call < steps ? this.#command(entry, lines) : undefined
      if (!ids) {
        const tool_calls = [{ function: { name: "bash", arguments: { command } } }]
        return { reply: command ? { tool_calls } : { content: "Done." } }
      }
      const completion_ids = this.ids.sample(command)
      played.set(episode, [...prompt_ids, ...completion_ids])
      return { tokens: { completion_ids } }
    }

    const group = size > 1 ? { id: crypto.randomUUID(), size } : undefined
    const collected = await this.client
      .collect({ harness: { backend }, group, ids, rows: ids }, policy)
      .catch((error) => {
        this.fault("the client gave up", { backend, code: error.code, message: error.message })
        return sleep(1000, { episodes: [], rows: [], replays: 0 })
      })
    this.replays += collected.replays
    const kept = new Set(collected.episodes.map(({ episode }) => episode))
    for (const { episode, detail } of collected.episodes) {
      if (episode !== null) continue
      this.failedToStart++
      if (backend !== "docker" && !kill() && !restart()) this.fault("did not start, with no fault", detail)
    }
    for (const [{ id, result }, sampled] of played) {
      const entry = this.entries.get(id)
      if (!entry.refusal) Object.assign(entry, met())
      const reward = result?.reward ?? null
      if (kept.has(id) || reward !== null) entry.told = { reward, end: result.info.end }
      if (!kept.has(id) || reward === null) continue
      this.graded[backend] = (this.graded[backend] ?? 0) + 1
      if (!ids) continue
      const rows = collected.rows
        .filter(({ episode }) => episode === id)
        .map((row) => `${row.reward} ${digestOf([...row.prompt_ids, ...row.completion_ids])}`)
      if (rows.join() !== `${reward} ${digestOf(sampled)}`) this.fault("a wrong row", { id, ...entry, rows })
    }
    // While Docker's engine is away, trying again at once would trip the circuit breaker.
    if (kept.has(null)) await sleep(2000)
  }
}
