import { spawn, spawnSync } from "node:child_process"
import { once } from "node:events"
import * as fs from "node:fs"
import { expect, onTestFinished, test } from "vitest"
import { has } from "../../../test/needs.ts"
import { namespaceBackend } from "../src/namespace/backend.ts"
import { hasBubblewrap, held, run } from "./namespace-world.ts"

const canTrace = has("strace, as root", process.getuid?.() === 0 && spawnSync("strace", ["-V"]).status === 0)

const parentOf = (pid) => /^PPid:\s*(\d+)/m.exec(fs.readFileSync(`/proc/${pid}/status`, "utf8"))[1]

test.runIf(hasBubblewrap && canTrace)("a supervisor that stalls at every read loses no exit status", async () => {
  const sandbox = await held((await held(namespaceBackend({ poolSize: 0 }))).open({ files: [] }))
  const name = `stall-${process.pid}`
  await run(sandbox, `(exec -a ${name} sleep 99) & until grep -q ^${name} /proc/$!/cmdline; do :; done`)
  const found = spawnSync("sh", ["-c", `grep -l ^${name} /proc/[0-9]*/cmdline`], { encoding: "utf8" })
  const shell = parentOf(found.stdout.split("/")[2])
  await run(sandbox, "kill $!; wait")
  await run(sandbox, "true")
  const stalls = ["-e", "trace=read", "-e", "inject=read:delay_exit=1100000", "-o", "/dev/null"]
  const tracer = spawn("strace", [...stalls, "-p", parentOf(shell)])
  onTestFinished(() => void tracer.kill("SIGKILL"))
  expect(String(await once(tracer.stderr, "data"))).toMatch(/attached/)
  expect(await run(sandbox, "(exit 7)")).toMatchObject({ exitCode: 7, timedOut: false, restarted: false })
})
