import { execFileSync } from "node:child_process"
import * as fs from "node:fs"
import { Effect } from "effect"
import { describe, expect, onTestFinished, test } from "vitest"
import { has } from "../../../test/needs.ts"
import { checksFor } from "../src/conformance.ts"
import { limitChecks } from "../src/conformance/limits.ts"
import { namespaceBackend } from "../src/namespace/backend.ts"
import { openCgroups } from "../src/namespace/limits.ts"
import { causeOf, hasBubblewrap, held, heldForFile, output, run } from "./namespace-world.ts"

const files = [{ path: "notes.txt", content: "first\n" }]

if (hasBubblewrap) {
  const backend = await heldForFile(namespaceBackend({ poolSize: 0 }))
  const withoutCgroups = await heldForFile(namespaceBackend({ poolSize: 0, cgroups: false }))
  const graded = async (sandbox) =>
    output(await held(sandbox.inspect({ privateFolders: ["/logs"] })), "cp notes.txt /logs; cat /logs/notes.txt")

  describe("with rlimits alone", () => {
    for (const { name, run } of limitChecks) test(name, () => Effect.runPromise(run(withoutCgroups)))
  })

  test.each([
    ["cgroups", backend],
    ["rlimits", withoutCgroups],
  ])("under %s, processes that multiply harm no neighbour, and are graded", async (_, limited) => {
    const sandbox = await held(limited.open({ files, limits: { processes: 30 } }))
    const neighbour = await held(limited.open({ files }))
    const doubling = "grow() { (($1 == 0)) || { grow $(($1 - 1)) & grow $(($1 - 1)) & }; sleep 60; }; grow 7"
    expect(await run(sandbox, doubling, { timeoutMs: 1000 })).toMatchObject({ timedOut: true })
    await run(sandbox, `(${doubling}) &`, { timeoutMs: 1000 })
    expect(await output(neighbour, "for i in {1..50}; do sleep 0.1 & done; wait; echo fine")).toBe("fine\n")
    expect(await output(await held(sandbox.inspect({ keepServices: true })), "cat notes.txt")).toBe("first\n")
    expect(await graded(sandbox)).toBe("first\n")
  })

  test("one file stops at the disk limit", async () => {
    const sandbox = await held(backend.open({ files, limits: { diskMb: 8 } }))
    expect(await causeOf(sandbox, "head -c 50M /dev/zero >big; sleep 15")).toBe("over_limit")
    expect(await output(await held(sandbox.inspect()), "stat -c %s big")).toBe(`${8 * 2 ** 20}\n`)
    expect(await graded(sandbox)).toBe("first\n")
  })

  test("many files in a closed folder are over the limit, and are graded", async () => {
    const sandbox = await held(backend.open({ files, limits: { diskMb: 8 } }))
    const fill = "mkdir -m 300 pile; for i in {1..300}; do head -c 1M /dev/zero >pile/$i; sleep 0.02; done"
    expect(await causeOf(sandbox, fill)).toBe("over_limit")
    expect(await graded(sandbox)).toBe("first\n")
  })

  const cgroups = ["memory", "cpu"].every((name) => fs.existsSync(`/sys/fs/cgroup/${name}/tasks`))
  describe.runIf(has("root and cgroups of version 1", cgroups && process.getuid?.() === 0))("with cgroups", () => {
    test("memory that no process holds counts too", async () => {
      const sandbox = await held(backend.open({ files, limits: { memoryMb: 32 } }))
      expect((await run(sandbox, "head -c 200M /dev/zero >/dev/shm/hog")).exitCode).not.toBe(0)
      await run(sandbox, "true")
      expect(await graded(sandbox)).toBe("first\n")
    })

    test("without memory cgroups, an rlimit bounds the memory and a cgroup the processes", async () => {
      const sparing = await held(namespaceBackend({ poolSize: 0, memoryCgroups: false }))
      const sandbox = await held(sparing.open({ files, limits: { memoryMb: 32, processes: 30 } }))
      const [kilobytes, processes] = (await output(sandbox, "ulimit -d; ulimit -u")).split("\n")
      expect([kilobytes, processes === "38"]).toEqual([`${40 * 1024}`, false])
      for (const { run } of limitChecks) await Effect.runPromise(run(sparing))
    })

    test("a launcher in another process namespace leaves a live one's cgroups alone", () => {
      const own = openCgroups("first")
      onTestFinished(own.close)
      const { cgroupFiles } = own.confine(1, { limits: {}, role: "agent" })
      const other = `(await import("${new URL("../src/namespace/limits.ts", import.meta.url).href}")).openCgroups("other").close()`
      execFileSync("unshare", ["-pf", "--mount-proc", process.execPath, "--input-type=module", "-e", other])
      expect(cgroupFiles.map((file) => fs.existsSync(file))).toEqual([true, true, true])
    })

    test("a share of a CPU is not exceeded", async () => {
      const sandbox = await held(backend.open({ files, limits: { cpus: 0.1 } }))
      const percent = await output(sandbox, "TIMEFORMAT=%P; time timeout 2 sh -c 'while :; do :; done'")
      expect(Number(percent)).toBeLessThan(15)
    })
  })

  const changing = (change) => (spec) => backend.open({ ...spec, ...change(spec) })
  const inspecting = (inspect) => (spec) =>
    Effect.map(backend.open(spec), (box) => ({ ...box, inspect: (options) => inspect(box, options) }))

  test.each([
    ["ignores the memory limit", "stops a memory hog", changing(() => ({ limits: {} }))],
    ["ignores the process limit", "stops a flood", changing(() => ({ limits: {} }))],
    ["drops mounts", "mounts a host folder", changing(() => ({ mounts: [] }))],
    ["ends the services", "keeps the agent's services", inspecting((box) => box.inspect())],
    [
      "shares the grader's folders",
      "keeps a grader's folders",
      inspecting((box) => box.inspect({ keepServices: true })),
    ],
    [
      "spares the agent's processes",
      "ends the agent's processes",
      inspecting((box) => box.inspect({ keepServices: true })),
    ],
    [
      "lets an interrupted command run on",
      "can be inspected after",
      (spec) =>
        Effect.map(backend.open(spec), (box) => ({
          ...box,
          run: (...args) => Effect.promise(() => Effect.runPromise(box.run(...args))),
        })),
    ],
  ])("a backend that %s fails the check that %s", async (_, start, open) => {
    const check = checksFor(backend).find(({ name }) => name.startsWith(start))
    const error = await Effect.runPromise(Effect.flip(check.run({ ...backend, open })))
    expect(error).toMatchObject({ _tag: "ConformanceError", message: expect.stringMatching(/xpected/) })
  })
}
