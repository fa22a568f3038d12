/** Runs a task folder's tests/test.sh and reads the reward that it leaves. */
import { readFileSync } from "node:fs"
import { Effect, Result } from "effect"
import { packageFile } from "#protocol"
import type { SandboxError, Shell } from "#sandbox"
import { lastLine, NoVerdict, type Verdict } from "../blame.ts"
import { type Grader, rewardsFolder, testsFolder } from "./blueprint.ts"
import type { TaskFile } from "./files.ts"
import { assignments } from "./reference.ts"
import { parseRewards, rewardOf } from "./rewards.ts"

export interface Tests extends Pick<Grader, "env" | "timeoutMs"> {
  readonly files: ReadonlyArray<TaskFile>
  readonly rewardKeys: ReadonlyArray<string>
  /** There is a reference solution, which can show whether a missing program is the task's fault. */
  readonly solvable: boolean
}

let runner: string | undefined
const commandOf = ({ env }: Tests): string => `run_tests() { ${assignments(env)} ${testsFolder}/test.sh; }
${(runner ??= readFileSync(packageFile("envs/assets/run-tests.bash"), "utf8"))}`

/** `read` fails at the end of a short file, which then needs no program. */
const endOfOutput = `file=${rewardsFolder}/test-stdout.txt text=
if IFS= read -r -d '' -n 65536 text < $file; then tail -c 65536 $file; else printf %s "$text"; fi`

const missingProgram = /command not found|: not found$|No module named/

/** A reward file that the tests do not name, though they name the other, may be the work of the agent's code. */
const isUnexpected = (name: string, { files }: Tests): boolean => {
  const named = (wanted: string) => files.some(({ content }) => content.includes(wanted))
  return !named(name) && (named("reward.json") || named("reward.txt"))
}

/** `shell` is a grader's, with the tests in place. */
export const runTests = Effect.fnUntraced(function* (
  shell: Shell,
  tests: Tests,
): Effect.fn.Return<Verdict, NoVerdict | SandboxError> {
  const options = { fresh: true, timeoutMs: tests.timeoutMs, maxOutputBytes: 2 ** 18 }
  const report = yield* shell.run(commandOf(tests), options)
  if (report.timedOut) return yield* new NoVerdict({ message: `test.sh ran for over ${tests.timeoutMs / 1000} s` })
  if (lastLine(report.output) !== "end")
    return yield* new NoVerdict({ message: "The shell that ran test.sh was killed" })
  const { output } = yield* shell.run(endOfOutput, options)

  const [, name, text = ""] = /^(reward\.json|reward\.txt) ([^\n]*)/m.exec(report.output) ?? []
  if (name === undefined)
    return yield* new NoVerdict({ message: `test.sh left no reward in ${rewardsFolder}: ${lastLine(output)}` })
  const read = Result.flatMap(parseRewards(name, text.trim()), (rewards) =>
    Result.map(rewardOf(rewards, tests.rewardKeys), (reward) => ({ reward, rewards })),
  )
  if (Result.isFailure(read)) return yield* new NoVerdict({ message: read.failure })
  const { reward } = read.success
  const missing = reward === 0 && tests.solvable && output.split("\n").find((line) => missingProgram.test(line))
  if (missing) return yield* new NoVerdict({ message: `test.sh gave 0 after "${lastLine(missing)}"` })
  const oddities = [
    ...Array.from(report.output.matchAll(/^odd (.*)$/gm), ([, what = ""]) => what),
    ...(isUnexpected(name, tests) ? [`${name} was written, which the tests do not name`] : []),
  ]
  return { ...read.success, oddities, detail: lastLine(output) || `test.sh gave ${reward}` }
})
