/** Times episodes through each interface. */
import { join } from "node:path"
import { packageFile } from "#protocol"
import { episodesPerSecond, type Job, median, type Player, stepsPerSecond, type Timings } from "./job.ts"
import { openEnvPlayer, PYTHON_PLAYER, pythonPlayer, typescriptPlayer } from "./players.ts"
import { type Bench, inContainers, scaled, startsOn, tasksOn, withServer } from "./stage.ts"
import * as work from "./work.ts"

type Reading = readonly [work: string, unit: string, read: (timings: Timings) => number]
const msOf = (name: string, part: "reset" | "step" | "grade"): Reading => [name, "ms", (all) => median(all[part])]

const jobsOn = (backend: string, { folder, scale }: Bench): Array<readonly [Job, ...Array<Reading>]> => {
  const { jobOn, repeated } = work
  const { small, large, first, reward } = tasksOn(backend, folder)
  const [times, starts] = [scaled(scale), startsOn(backend, scale)]
  const graded = { steps: [...first, ...work.tenSteps], reward }
  const many = { episodes: starts(32), atOnce: 32, stepsOnly: true }
  return [
    [
      jobOn(small, { ...graded, episodes: starts(10), pauseMs: 20 }),
      msOf("reset, small task", "reset"),
      msOf("shell step, 9 bytes out", "step"),
      msOf("grade", "grade"),
    ],
    [jobOn(large, { episodes: starts(5), pauseMs: 20 }), msOf("reset, large task", "reset")],
    [
      jobOn(small, { steps: [work.largeWriteStep, ...repeated(work.largeCatStep, 2 + times(6))] }),
      msOf("shell step, 19 KB out", "step"),
    ],
    [jobOn(small, { steps: repeated(work.largeWriteStep, times(8)) }), msOf("write_file step, 19 KB in", "step")],
    [
      jobOn(small, { ...many, steps: repeated(work.idleStep, times(60)) }),
      ["steps that touch no sandbox", "/s", stepsPerSecond],
    ],
    [
      jobOn(small, { ...many, steps: [...first, ...repeated(work.catStep, times(20))] }),
      ["shell steps", "/s", stepsPerSecond],
    ],
    [
      jobOn(small, { ...graded, episodes: starts(32), atOnce: 8 }),
      ["graded ten-step episodes", "/s", episodesPerSecond],
    ],
  ]
}

export const timeEpisodes = (backend: string, bench: Bench): Promise<void> =>
  withServer(bench, backend, ["--out", join(bench.folder, `served-${backend}`)], async (client, url) => {
    const { folder, python, scale, signal, onFigure } = bench
    const players: Record<string, Player> = {
      typescript: typescriptPlayer(client),
      ...(python && { python: pythonPlayer(python, [packageFile(PYTHON_PLAYER), url], signal) }),
      openenv: openEnvPlayer(url),
    }
    const jobs = jobsOn(backend, bench)
    // Once uncounted, so that the first interface does not pay for compiling the server's code.
    for (const [job] of jobs) await players.typescript!(job)
    for (const [job, ...readings] of jobs) {
      for (const [name, play] of Object.entries(players)) {
        const timings = await play(job)
        for (const [what, unit, read] of readings)
          onFigure({ work: what, backend, interface: name, value: read(timings), unit })
      }
    }
    if (inContainers(backend)) return
    const value = await work.timeFork(client, tasksOn(backend, folder).small, startsOn(backend, scale)(10))
    onFigure({ work: "fork, and a command in the copy", backend, interface: "typescript", value, unit: "ms" })
  })
