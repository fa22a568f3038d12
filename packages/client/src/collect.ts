/** Plays an episode or a group to its end, and again from the start if its server is lost. */
import { randomInt } from "node:crypto"
import { setMaxListeners } from "node:events"
import { ignore, orAbort } from "./abort.ts"
import type { Client, CollectOptions, Collected, Episode, Outcome, Policy, ResetOptions } from "./api.ts"
import { isLoss, replays, TackroomError } from "./error.ts"

const isStartFailure = (error: unknown): error is TackroomError =>
  error instanceof TackroomError && (error.code === "task_failed" || error.code === "sandbox_failed")

/** Gives the loss that cut it short, if one did. */
const playOnce = async (
  client: Client,
  request: ResetOptions,
  policy: Policy,
  { signal: outer, normalize = false }: CollectOptions,
): Promise<Omit<Collected, "replays"> | TackroomError> => {
  const stop = new AbortController()
  const signal = outer ? AbortSignal.any([outer, stop.signal]) : stop.signal
  setMaxListeners(0, signal)
  const started: Array<Episode> = []
  let loss: TackroomError | undefined
  const onServer = <A>(work: Promise<A>): Promise<A> =>
    work.catch((error: unknown) => {
      if (isLoss(error)) loss = error
      throw error
    })

  const member = async (): Promise<Outcome> => {
    const episode = await client.reset(request, { signal }).catch((error: unknown) => {
      if (isStartFailure(error)) return error
      throw error
    })
    if (episode instanceof TackroomError) {
      return { episode: null, info: null, reward: null, end: "sandbox_failed", detail: episode.message }
    }
    started.push(episode)
    while (episode.observation) {
      const action = await orAbort(Promise.resolve(policy(episode.observation, episode)), signal)
      await onServer("end" in action ? episode.close({ ...action, signal }) : episode.step(action, { signal }))
    }
    const { reward, info } = episode.result!
    return { episode: episode.id, info: episode.info, reward, end: info.end!, detail: info.detail }
  }

  const members = Array.from({ length: request.group?.size ?? 1 }, member)
  try {
    const episodes = await Promise.all(members)
    const ids = request.rows ? started.map(({ id }) => id) : []
    const how = { normalize, complete: true, signal }
    return { episodes, rows: ids.length > 0 ? (await onServer(client.rows(ids, how))).rows : [] }
  } catch (error) {
    stop.abort()
    await Promise.allSettled(members)
    if (loss && isLoss(error)) return error
    throw error
  } finally {
    for (const episode of started) episode.close().catch(ignore)
    if (request.rows && started.length > 0) client.release(started.map(({ id }) => id)).catch(ignore)
  }
}

/** The whole group is played again: to keep the members that had ended would favour short episodes. */
export const collect = async (
  client: Client,
  given: ResetOptions,
  policy: Policy,
  options: CollectOptions,
): Promise<Collected> => {
  if (given.key !== undefined)
    throw new TackroomError("bad_request", 'Leave "key" out: collect keys each reset itself.')
  const request = given.group ? given : { ...given, seed: given.seed ?? randomInt(2 ** 31) }
  for (let lost = 0; ; lost++) {
    const played = await playOnce(client, request, policy, options)
    if (!(played instanceof TackroomError)) return { ...played, replays: lost }
    if (lost === replays) throw played
  }
}
