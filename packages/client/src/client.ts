import { randomUUID } from "node:crypto"
import type { Answers, Operation, OptionsOf } from "#protocol"
import { ignore, orAbort } from "./abort.ts"
import type { CallOptions, Client, ConnectOptions, Episode, ResetOptions } from "./api.ts"
import { collect } from "./collect.ts"
import { RemoteEpisode } from "./episode.ts"
import { TackroomError } from "./error.ts"
import type { Link } from "./link.ts"
import { Rollouts } from "./rollouts.ts"
import { Servers } from "./servers.ts"

/** How long `close` waits for the servers to cancel what is left. */
const farewellMs = 5000

const abortable = async <A>(work: () => Promise<A>, { signal }: CallOptions = {}): Promise<A> => {
  signal?.throwIfAborted()
  return orAbort(work(), signal)
}

/**
 * Opens a client of the server at `url`, such as `ws://127.0.0.1:8420`, or of several replicas.
 * One client carries any number of episodes.
 */
export const connect = async (url: string | ReadonlyArray<string>, options: ConnectOptions = {}): Promise<Client> => {
  if (options.token && !/^[!-~]+$/.test(options.token)) {
    throw new TackroomError("bad_request", "The token must be printable ASCII, without spaces or a line break.")
  }
  const servers = new Servers(url, options)
  await servers.open()

  /** What the servers hold for us, each as the function that frees it. */
  const held = new Set<() => Promise<unknown>>()
  const holdUntil = (free: () => Promise<unknown>): (() => Promise<unknown>) => {
    let freeing: Promise<unknown> | undefined
    const forget = () => held.delete(release)
    const release = () => (freeing ??= free().then(forget, forget))
    held.add(release)
    return release
  }
  const rollouts = new Rollouts(servers, holdUntil)
  /** Which server keeps each episode's rows. */
  const homes = new Map<string, Link>()

  const ask = <Op extends Operation>(op: Op, request: OptionsOf<Op>, how?: CallOptions): Promise<Answers[Op]> =>
    abortable(() => servers.first((link) => link.request(op, request)), how)

  const atHome = <A>(episodes: ReadonlyArray<string>, work: (link: Link, theirs: Array<string>) => Promise<A>) => {
    const homeOf = (episode: string): Link => homes.get(episode) ?? servers.links[0]!
    const workAt = (link: Link) =>
      work(
        link,
        episodes.filter((episode) => homeOf(episode) === link),
      )
    return Promise.all([...new Set(episodes.map(homeOf))].map(workAt))
  }

  const resetOn = async (link: Link, request: ResetOptions, key: string, signal?: AbortSignal): Promise<Episode> => {
    const hold = ({ episode }: { readonly episode: string }) => {
      if (request.rows && servers.several) homes.set(episode, link)
      const leave = request.group && servers.seat(String(request.group.id))[1]
      return holdUntil(() => {
        leave?.()
        return link.request("close", { episode })
      })
    }
    const started = link.request("reset", { ...request, key, delta: request.delta ?? true })
    // A caller that chose the key may ask for an abandoned episode again. Nobody else can.
    const withdraw = key === request.key ? undefined : holdUntil(() => link.request("close", { key }))
    try {
      return new RemoteEpisode(link, await orAbort(started, signal), hold)
    } catch (error) {
      if (withdraw && signal?.aborted) {
        void withdraw()
        started.then((answer) => hold(answer)(), ignore)
      }
      throw error
    } finally {
      if (withdraw && !signal?.aborted) held.delete(withdraw)
    }
  }

  const client: Client = {
    async reset(request = {}, { signal } = {}) {
      const key = request.key ?? randomUUID()
      const [seat, leave] = request.group ? servers.seat(String(request.group.id)) : [{ name: key }, ignore]
      const undo = (stray: Episode): void => {
        stray.close({ detail: "Its group went to another server." }).catch(ignore)
        if (request.rows) client.release([stray.id]).catch(ignore)
      }
      return servers.place(seat, (link) => resetOn(link, request, key, signal), signal, undo).finally(leave)
    },

    async collect(request, policy, how = {}) {
      const collected = await collect(client, request, policy, how)
      const rewards = collected.episodes.map(({ reward }) => reward)
      if (request.group) await servers.feedback(request.group.id, rewards)
      return collected
    },

    async rows(episodes, how) {
      const rowsAt = (link: Link, theirs: Array<string>) =>
        link.request("rows", { episodes: theirs, normalize: how?.normalize, complete: how?.complete })
      const answers = await abortable(() => atHome(episodes, rowsAt), how)
      return { rows: answers.flatMap(({ rows }) => rows), episodes: answers.flatMap((answer) => answer.episodes) }
    },

    async release(episodes, how) {
      const releasing = () => {
        const answers = atHome(episodes, (link, theirs) => link.request("release", { episodes: theirs }))
        for (const episode of episodes) homes.delete(episode)
        return answers
      }
      return (await abortable(releasing, how)).reduce((sum, { released }) => sum + released, 0)
    },

    sample: async (request = {}, how = {}) => (await ask("sample", request, how)).harnesses,
    plan: async (request, how) => (await ask("plan", request, how)).tickets,
    feedback: async (group, rewards, how) => (await ask("feedback", { group, rewards }, how)).counted,
    rollout: (request, how = {}) => rollouts.run(request, how),
    cancel: (key, how) => abortable(() => rollouts.cancel(key), how),
    pause: (policy, how) => abortable(() => rollouts.pause(policy, how?.abort), how),
    resume: (policy, how) => abortable(() => rollouts.resume(policy, how?.version), how),

    async close() {
      // Newest first, so that no waiting reset is started by the room that an older episode leaves.
      const released = Promise.all([...held].toReversed().map((release) => release()))
      await orAbort(released, AbortSignal.timeout(farewellMs)).catch(ignore)
      servers.close()
    },
  }
  return client
}
