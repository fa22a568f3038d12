/**
 * The kubernetes backend and the chart, on a real cluster. The cluster has a network of its own, so this file runs itself
 * again under infra/with-kubernetes, and reports each result from there as a test of its own.
 */
import { spawnSync } from "node:child_process"
import * as fs from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { describe, expect, test } from "vitest"
import { packageFile } from "#protocol"
import { underTestEngine } from "./images.ts"
import { has } from "./needs.ts"
import { buildServerImage } from "./server-image.ts"

const SERVER_IMAGE = "tackroom-replica"
const PATIENCE_MS = 1_500_000

const runInCluster = async (scratch) => {
  const [archive, report] = [join(scratch, "server.tar"), join(scratch, "report.json")]
  await buildServerImage(scratch, SERVER_IMAGE)
  spawnSync("docker", ["save", "--output", archive, SERVER_IMAGE])
  const vitest = [process.execPath, "node_modules/vitest/vitest.mjs", "run", import.meta.filename]
  const { status, stdout, stderr } = spawnSync(
    "infra/with-kubernetes",
    [...vitest, "--reporter=default", "--reporter=json", `--outputFile=${report}`],
    {
      cwd: packageFile("."),
      env: { ...process.env, IMAGE_ARCHIVES: archive, TACKROOM_TEST_SERVER_IMAGE: SERVER_IMAGE },
      encoding: "utf8",
      timeout: PATIENCE_MS,
    },
  )
  const results = fs.existsSync(report)
    ? JSON.parse(fs.readFileSync(report, "utf8")).testResults[0].assertionResults
    : []
  return { status, output: stdout + stderr, results }
}

if (process.env.TACKROOM_TEST_CLUSTER) {
  for (const part of ["conformance", "faults", "episodes", "doctor"]) await import(`./kubernetes/${part}.ts`)
  if (process.env.TACKROOM_TEST_SERVER_IMAGE) await import("./kubernetes/chart.ts")
} else {
  const ready =
    has("a Docker engine", underTestEngine()) &&
    has("Kubernetes (infra/setup/kubernetes)", fs.existsSync(packageFile(".toolchain/kubernetes/complete")))
  const scratch = fs.mkdtempSync(join(tmpdir(), "tackroom-kubernetes-"))
  const remove = () => fs.rmSync(scratch, { recursive: true, force: true })
  const { status, output, results = [] } = await Promise.resolve(ready ? runInCluster(scratch) : {}).finally(remove)

  describe.runIf(ready)("on Kubernetes", () => {
    test("the run ends cleanly", () => expect(status, output).toBe(0))
    for (const { fullName, status, failureMessages } of results)
      test.skipIf(status === "skipped")(fullName, () => expect(status, failureMessages.join("\n")).toBe("passed"))
  })
}
