import { execFileSync } from "node:child_process"
import { subscribe, unsubscribe } from "node:diagnostics_channel"
import * as fs from "node:fs"
import { Effect } from "effect"
import { describe, expect, onTestFinished, test, vi } from "vitest"
import { namespaceBackend } from "../src/namespace/backend.ts"
import { isAlive, processOf, processTree } from "../src/host/processes.ts"
import { causeOf, hasBubblewrap, held, output, run } from "./namespace-world.ts"

const files = [{ path: "notes.txt", content: "first\n" }]
const eventually = <A>(check: () => A) => vi.waitFor(check, { timeout: 60_000, interval: 20 })
const commandOf = (pid) => fs.readFileSync(`/proc/${pid}/cmdline`, "utf8")

const killLauncher = async (signal = "SIGKILL") => {
  const launcher = await eventually(() => {
    const children = processTree()(processOf(process.pid)).filter(({ parent }) => parent === process.pid)
    return children.filter(({ pid }) => commandOf(pid).includes("launcher.worker"))[0].pid
  })
  process.kill(launcher, signal)
}

let markers = 0
/** Starts a background job, and gives it with the sandbox's process 1 and the starter above that. */
const processesOf = async (shell) => {
  const marker = `${600 + markers++}.${process.pid}`
  await run(shell, `sleep ${marker} &`)
  const isJob = (pid) => Number(pid) && processOf(Number(pid)).name === "sleep" && commandOf(pid).includes(marker)
  const job = await eventually(() => processOf(Number(fs.readdirSync("/proc").filter(isJob)[0].valueOf())))
  const init = processOf(processOf(job.parent).parent)
  return { job, init, parent: processOf(init.parent) }
}

if (hasBubblewrap)
  describe.each([true, false])("with cgroups %s", (cgroups) => {
    const opened = async (limits = {}) => {
      const backend = await held(namespaceBackend({ poolSize: 0, cgroups }))
      return () => held(backend.open({ files, limits }))
    }

    test("a killed launcher loses no sandbox and no order, and the next one takes over", async () => {
      const open = await opened({ diskMb: 8 })
      const [sandbox, filler] = [await open(), await open()]
      const { job } = await processesOf(sandbox)
      await run(sandbox, "kept=yes")
      const grader = await held(sandbox.inspect({ keepServices: true }))
      const grading = run(grader, "touch begun; until [[ -e go ]]; do sleep 0.05; done; exit 3")
      await run(sandbox, "until [[ -e begun ]]; do sleep 0.05; done")
      const orders = Promise.all([open(), held(sandbox.fork)])
      await killLauncher()
      for (const each of await orders) expect(await output(each, "cat notes.txt")).toBe("first\n")
      await killLauncher()
      expect(await run(sandbox, "touch go; echo $kept")).toMatchObject({ output: "yes\n", restarted: false })
      expect(await grading).toMatchObject({ exitCode: 3 })

      const fill = "for i in {1..300}; do head -c 1M /dev/zero >$i; sleep 0.02; done"
      expect(await causeOf(filler, fill)).toBe("over_limit")
      expect(await output(await held(sandbox.inspect({ keepServices: true })), "cat notes.txt")).toBe("first\n")
      expect(isAlive(job)).toBe(true)
      await held(sandbox.inspect())
      expect(isAlive(job)).toBe(false)
    })

    test("a stopped launcher is resumed", async () => {
      const open = await opened()
      await killLauncher("SIGSTOP")
      expect(await output(await open(), "cat notes.txt")).toBe("first\n")
    })

    test("a sandbox that is killed from outside is lost, under its own launcher or the next", async () => {
      const open = await opened()
      for (const adopted of [false, true])
        for (const victim of adopted ? ["init"] : ["init", "parent"]) {
          const sandbox = await open()
          const processes = await processesOf(sandbox)
          if (adopted) await killLauncher()
          const running = causeOf(sandbox, "sleep 60")
          process.kill(processes[victim].pid, "SIGKILL")
          expect(await running).toBe("lost")
          expect(isAlive(processes.job)).toBe(false)
        }
    })

    test("sandboxes share the process that waits for them, which is replaced if it is killed", async () => {
      const open = await opened()
      const [one, other] = [await processesOf(await open()), await processesOf(await open())]
      await eventually(() => expect(processOf(one.init.pid).parent).toBe(processOf(other.init.pid).parent))
      process.kill(one.parent.pid, "SIGKILL")
      await eventually(() => expect(isAlive(other.job)).toBe(false))
      expect(await output(await open(), "cat notes.txt")).toBe("first\n")
    })

    test("a supervisor that gives up is started again and is not lost, under its own launcher or the next", async () => {
      const open = await opened()
      for (const adopted of [false, true]) {
        const sandbox = await open()
        const { init } = await processesOf(sandbox)
        if (adopted) await killLauncher()
        const { uid, gid } = fs.statSync(`/proc/${init.pid}`)
        execFileSync("prlimit", ["--pid", `${init.pid}`, "--nofile=8"], { uid, gid })
        expect(String(await held(sandbox.read("notes.txt", 100)))).toBe("first\n")
        expect(isAlive(init)).toBe(false)
      }
    })

    test("services that were lost after the agent's last command are not graded as absent", async () => {
      const sandbox = await (await opened())()
      const { init } = await processesOf(sandbox)
      const beside = await held(sandbox.inspect({ keepServices: true }))
      await run(beside, ":")
      process.kill(init.pid, "SIGKILL")
      await eventually(async () => expect(await causeOf(beside, ":")).toBe("lost"))
      expect((await held(Effect.flip(sandbox.inspect({ keepServices: true })))).cause).toBe("lost")
      expect((await held(sandbox.snapshot)).lacksProcesses).toBe(true)
      expect(await output(await held(sandbox.inspect()), "cat notes.txt")).toBe("first\n")
    })

    test("a policy cannot make its sandbox look lost", async () => {
      const open = await opened({ memoryMb: 32 })
      const hog = cgroups ? ["head -c 200M /dev/zero >/dev/shm/hog", "tail -c 200M /dev/zero"] : []
      for (const command of ["kill -9 -1 1; kill -9 $$", "prlimit --pid 1 --cpu=0:0; sleep 0.3", ...hog]) {
        const sandbox = await open()
        expect([command, await causeOf(sandbox, command), await causeOf(sandbox, ":")]).not.toContain("lost")
      }
    })
  })

test.runIf(hasBubblewrap)("no output is lost to a launcher that hears late of a stream's arrival", async () => {
  // As when the channel to it is full of orders. Node keeps reading a socket that it has sent until it hears this.
  const delayAcks = ({ process: child }) =>
    queueMicrotask(() => {
      const send = child._send?.bind(child)
      child._send = (...words) =>
        words[0].cmd === "NODE_HANDLE_ACK" ? setTimeout(() => send(...words), 200) : send(...words)
    })
  subscribe("child_process", delayAcks)
  onTestFinished(() => unsubscribe("child_process", delayAcks))
  const backend = await held(namespaceBackend({ poolSize: 0 }))
  const lines = Array.from({ length: 50 }, (_, index) => `${index + 1}\n`).join("")
  for (let round = 0; round < 3; round++)
    expect(await output(await held(backend.open({ files: [] })), "for n in {1..50}; do /bin/echo $n; done")).toBe(lines)
})
