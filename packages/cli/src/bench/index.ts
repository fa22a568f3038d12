/** Times Tackroom on this machine. Work whose result is wrong gives no figure, and ends the benchmark. */
import { join } from "node:path"
import { timeEpisodes } from "./episodes.ts"
import { timeRollouts } from "./rollouts.ts"
import type { Bench } from "./stage.ts"
import { timeCommands } from "./whole-commands.ts"
import { writeTasks } from "./work.ts"

export const PARTS = ["episodes", "rollouts", "commands"] as const

export const runBench = async (bench: Bench, parts: ReadonlyArray<(typeof PARTS)[number]>): Promise<void> => {
  writeTasks(join(bench.folder, "tasks"))
  for (const backend of bench.backends) {
    if (parts.includes("episodes")) await timeEpisodes(backend, bench)
    if (parts.includes("rollouts")) await timeRollouts(backend, bench)
  }
  if (parts.includes("commands")) await timeCommands(bench)
}
