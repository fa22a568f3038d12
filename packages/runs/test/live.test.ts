/** Engines that follow one another on one run folder. */
import { Effect, Exit, Scope } from "effect"
import * as fs from "node:fs"
import { join } from "node:path"
import { expect, test, vi } from "vitest"
import { seeded } from "#harness-space"
import { makeManifest, openLiveLog, openRun, readRun } from "#runs"
import { call, lastText, startEngine, suiteOf, toyTask } from "../../../test/world.ts"
import { scratch } from "./fixtures.ts"

const serve = async (dir, options = {}) => {
  const scope = Scope.makeUnsafe()
  const open = (effect) => Effect.runPromise(Scope.provide(effect, scope))
  const { recorder } = await open(openRun(dir, makeManifest((await startEngine()).world, {})))
  const server = await startEngine({ ...options, recorder, liveLog: await open(openLiveLog(dir, 60)) })
  const stop = async () => {
    server.engine.handOver()
    await server.stop()
    await Effect.runPromise(Scope.close(scope, Exit.void))
  }
  const step = (episode, at, reply, more) => server.request("step", { episode, call: at, reply, ...more })
  return { ...server, stop, step }
}
const stored = async (dir) => (await Effect.runPromise(readRun(dir))).episodes
const bash = (command) => call("bash", { command })
const done = { content: "Done." }

test("an episode goes on through any number of restarts, and each step has run once", async () => {
  const [dir, random] = [scratch(), seeded("restarts")]
  let server = await serve(dir)
  const { episode } = await server.request("reset", { harness: "base" })
  const restart = async () => (server = await server.stop().then(() => serve(dir)))
  for (let at = 0; at < 6; at++) {
    const send = () => server.step(episode, at, bash(`echo ${at} >> log; tr -d '\\n' < log`))
    if (at === 0 || random.int(0, 1)) await restart()
    const [answer, twin] = await Promise.all([send(), send()])
    expect(lastText(answer).trim()).toBe("012345".slice(0, at + 1))
    expect(twin).toEqual(answer)
    // As when the answer is lost with the server.
    if (random.int(0, 1)) expect(await restart().then(send)).toEqual(answer)
  }
  await server.step(episode, 6, bash("echo 42 > answer.txt"))
  expect(await (await restart()).step(episode, 7, done)).toMatchObject({ reward: 1 })
  await expect((await restart()).step(episode, 7, done)).rejects.toMatchObject({ code: "unknown_episode" })
  await server.stop()
  expect(await stored(dir)).toMatchObject([{ episode, reward: 1, steps: 8 }])
})

test("a group that was half done gives the same rows as with no restart, as one attempt", async () => {
  const play = async (restarts) => {
    const dir = scratch()
    let server = await serve(dir)
    const reset = { harness: "base", group: { id: "g", size: 3 }, rows: true }
    const episodes = (await Promise.all([1, 2, 3].map(() => server.request("reset", reset)))).map(
      ({ episode }) => episode,
    )
    const tokens = (...prompt_ids) => ({ tokens: { prompt_ids, completion_ids: [7] } })
    await server.step(episodes[0], 0, done, tokens(1))
    await server.step(episodes[1], 0, bash("echo 42 > answer.txt"), tokens(1))
    if (restarts) server = await server.stop().then(() => serve(dir))
    await server.step(episodes[1], 1, done, tokens(1, 7, 2))
    await server.step(episodes[2], 0, done, tokens(1))
    await server.request("score", { scores: [{ episode: episodes[0], reward: 0.5 }] })
    const { rows } = await server.request("rows", { episodes })
    await server.stop()
    expect(new Set((await stored(dir)).map(({ attempt }) => attempt)).size).toBe(1)
    return rows.map((row) => ({ ...row, episode: episodes.indexOf(row.episode) }))
  }
  const rows = await play(true)
  expect(rows.map(({ advantage }) => advantage)).toEqual([0, 0.5, -0.5])
  expect(rows).toEqual(await play(false))
})

const withNotes = (content) => ({ sandbox: { workdir: "/app", files: [{ path: "notes.txt", content }] } })

test.each([
  ["shows other output", { suite: suiteOf([toyTask("toy", withNotes("other\n"))]) }, /call 2 was not the same/],
  ["ends early", { maxSteps: 1 }, /ended before call 1/],
])("an episode that %s when it is played again is lost, and gets no reward", async (_, options, why) => {
  const dir = scratch()
  const first = await serve(dir)
  const { episode } = await first.request("reset", { harness: "base" })
  await first.step(episode, 0, bash("echo 42 > answer.txt"))
  await first.step(episode, 1, bash("cat notes.txt"))
  await first.stop()
  const second = await serve(dir, options)
  for (const message of [why, /no such episode/])
    await expect(second.step(episode, 2, done)).rejects.toMatchObject({
      code: "unknown_episode",
      message: expect.stringMatching(message),
    })
  await second.stop()
  expect(await stored(dir)).toMatchObject([{ episode, reward: null, end: "cancelled" }])
})

test.each([1, 2])("an episode whose call %i was not stored whole is lost", async (torn) => {
  const dir = scratch()
  const first = await serve(dir)
  const { episode } = await first.request("reset", { harness: "base" })
  for (const at of [0, 1]) await first.step(episode, at, bash("ls"))
  await first.stop()
  const [file] = fs.globSync(join(dir, "live/*"))
  const lines = fs.readFileSync(file, "utf8").trim().split("\n")
  fs.writeFileSync(file, lines.with(torn, lines[torn].slice(0, 50)).join("\n"))
  const second = await serve(dir)
  await expect(second.step(episode, 2, done)).rejects.toThrow(/not all of its steps were stored/)
  await second.stop()
})

test("the folder holds only the files of episodes that are live", async () => {
  const dir = scratch()
  const server = await serve(dir)
  const large = { ...bash("ls"), reasoning_content: "so ".repeat(2 ** 20) }
  for (let round = 0; round < 14; round++) {
    const episode = await server.begin()
    await episode.step(large)
    await server.request("close", { episode: episode.episode })
    expect(
      fs.readdirSync(join(dir, "live")).map((name) => fs.statSync(join(dir, "live", name)).size < 20 * 2 ** 20),
    ).toEqual([true])
  }
  await server.stop()
  expect(fs.existsSync(join(dir, "live"))).toBe(false)
})

test("a group that is brought back keeps no place for members that had ended", async () => {
  const dir = scratch()
  let server = await serve(dir, { capacity: 3 })
  const pair = (id) =>
    Promise.all([1, 2].map(() => server.request("reset", { harness: "base", group: { id, size: 2 } })))
  const [ended, left] = await pair("first")
  await server.step(ended.episode, 0, done)
  const live = [left, ...(await pair("second"))]
  server = await server.stop().then(() => serve(dir, { capacity: 3 }))
  for (const { episode } of live) expect(lastText(await server.step(episode, 0, bash("echo back"))).trim()).toBe("back")
  await server.stop()
})

test("an episode waits to be brought back while the server refuses new work, and until it stops", async () => {
  const dir = scratch()
  let server = await serve(dir)
  const { episode } = await server.request("reset", { harness: "base" })
  server = await server.stop().then(() => serve(dir))
  const stepWhileRefusing = async () => {
    server.engine.suspend("draining", "The server is stopping.")
    const answer = server.step(episode, 0, bash("echo back")).catch((error) => error)
    await vi.waitFor(() => expect(server.engine.status().refused.draining).toBeGreaterThan(0), 60_000)
    return { answer }
  }
  const givenUp = await stepWhileRefusing()
  server = await server.stop().then(() => serve(dir))
  expect(await givenUp.answer).toMatchObject({ code: "unknown_episode" })
  const { answer } = await stepWhileRefusing()
  server.engine.suspend("draining", undefined)
  expect(lastText(await answer).trim()).toBe("back")
  await server.stop()
})
