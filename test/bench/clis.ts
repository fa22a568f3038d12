/** The row `clis`: whole graded episodes under a real CLI, beside Harbor running the same install with the same settings. */
import { Effect } from "effect"
import { once } from "node:events"
import { dirname } from "node:path"
import { setTimeout as sleep } from "node:timers/promises"
import { makeGatewayServer } from "#gateway"
import { adapterNamed } from "#harness"
import { shellQuote } from "#sandbox"
import { episodesPerSecond, playerOf } from "../../packages/cli/src/bench/job.ts"
import { DONE, timedEpisode } from "../../packages/cli/src/bench/players.ts"
import { jobOn, TEN_COMMANDS, toolStep } from "../../packages/cli/src/bench/work.ts"
import { installMounts } from "../../packages/harness/src/cli/install/index.ts"
import { launchCommand } from "../../packages/harness/src/cli/launch.ts"
import { against, alternate, served } from "./compare.ts"
import { usage } from "./machine.ts"
import { harborRate } from "./peers/index.ts"

/** Each CLI's shell tool, and its parameter. */
const shells = { pi: ["bash", "command"], codex: ["exec_command", "cmd"], "claude-code": ["Bash", "command"] }

const stepsOf = (driver) => {
  const [tool, parameter] = shells[driver]
  return TEN_COMMANDS.map((command) => toolStep(tool, { [parameter]: command }, ""))
}

/** The commands that do in Harbor's container what the launcher does in a sandbox, with no relay. */
const harborAgent = (adapter, url, key) => {
  const { placeholder, start, home } = JSON.parse(launchCommand(adapter, {}, { key, workdir: "/app" }).stdin)
  const { command, env, files } = JSON.parse(start.replaceAll(placeholder, url))
  const writes = files.map(
    ({ path, content }) => `mkdir -p ${dirname(path)}; printf %s ${shellQuote(content)} >${path}`,
  )
  const variables = Object.entries({ ...env, HOME: home }).map((pair) => pair.join("="))
  const run = `exec env ${[...variables, ...command].map(shellQuote).join(" ")} </dev/null`
  return {
    commands: [[`mkdir -p ${home}`, ...writes, run].join("\n")],
    // The engine's network holds only loopback, where the scripted model listens.
    service: { network_mode: "host", volumes: installMounts(adapter).map((one) => `${one.source}:${one.target}:ro`) },
  }
}

/** Plays episodes in Harbor against a scripted model, which calls `beforeEnd` ahead of each last reply. */
const inHarbor = (bench, driver) => (episodes, atOnce, beforeEnd) =>
  Effect.gen(function* () {
    const { server, admit } = makeGatewayServer()
    const steps = stepsOf(driver)
    const key = yield* admit(async ({ messages, taken, answer }) => {
      taken()
      const at = messages.filter(({ role }) => role === "tool").length
      const { content, tool_calls: calls } = steps[at]?.reply ?? (await beforeEnd(), DONE)
      const tool_calls = calls?.map((call) => ({ ...call, id: `call_${at}`, type: "function" }))
      const counted = { prompt_tokens: 0, completion_tokens: 0 }
      answer({ message: { role: "assistant", content, tool_calls }, cutOff: false, usage: counted })
    }, console.error)
    yield* Effect.addFinalizer(() => Effect.sync(() => server.close().closeAllConnections()))
    yield* Effect.promise(() => once(server.listen(0, "127.0.0.1"), "listening"))
    const agent = harborAgent(adapterNamed(driver), `http://127.0.0.1:${server.address().port}`, key)
    return yield* Effect.promise(() => harborRate(bench, episodes, atOnce, agent))
  }).pipe(Effect.scoped, Effect.runPromise)

const inTackroom = (client, driver) => async (episodes, atOnce, beforeEnd) => {
  const play = playerOf(async (reset) => {
    const episode = timedEpisode(await client.reset(reset))
    return { ...episode, finish: async () => (await beforeEnd(), episode.finish()) }
  })
  const reset = { task: "image", harness: { driver } }
  return episodesPerSecond(await play(jobOn("image", { reset, steps: stepsOf(driver), reward: 1, episodes, atOnce })))
}

/** The memory of all programs, while `count` episodes wait for their last reply. */
const memoryWith = async (side, count) => {
  const { promise: allWait, resolve } = Promise.withResolvers()
  const measured = allWait.then(() => sleep(1000)).then(() => usage().programs)
  let waiting = 0
  await side(count, count, () => (++waiting === count && resolve(), measured))
  return measured
}

export const clis = served("namespace", async ({ client }, bench) => {
  const lines = []
  for (const driver of Object.keys(shells)) {
    const [tackroom, harbor] = [inTackroom(client, driver), inHarbor(bench, driver)]
    const both = (measure, rounds) =>
      alternate(bench.scaled(rounds), { ours: () => measure(tackroom), theirs: () => measure(harbor) }, 0)
    // A difference, so that neither side is charged for its own server.
    const each = await both(async (side) => -((await memoryWith(side, 2)) - (await memoryWith(side, 10))) / 8, 1)
    const rate = await both((side) => side(bench.scaled(16), 8, () => {}), 3)
    lines.push(
      against(`Graded ten-step episodes under \`${driver}\`, 8 at once`, "/s", rate.ours, "Harbor", rate.theirs, 2),
      against("Memory for each live one", "MB", each.ours, "Harbor", each.theirs, 2),
    )
  }
  return lines
})
