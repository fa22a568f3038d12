import { execFile, spawnSync } from "node:child_process"
import { promisify } from "node:util"
import { expect, test } from "vitest"
import { packageFile } from "#protocol"
import { has } from "../../../test/needs.ts"

test.runIf(has("bubblewrap", spawnSync("bwrap", ["--version"]).status === 0))(
  "bench times each of the other commands",
  async () => {
    const args = "bench --backend namespace --only commands --scale 0.02 --json".split(" ")
    const { stdout } = await promisify(execFile)(process.execPath, [packageFile("packages/cli/src/main.ts"), ...args])
    const timed = JSON.parse(stdout).figures.filter(({ value }) => value > 0)
    expect(new Set(timed.map(({ work }) => work.split(" ")[0]))).toEqual(
      new Set("eval report export replay view space tasks probe evolve gate".split(" ")),
    )
  },
)
