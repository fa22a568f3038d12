/** Each fault is done and undone before the next. `steady` is never restarted, so that a leak in it would show. */
import { spawn } from "node:child_process"
import * as fs from "node:fs"
import { join } from "node:path"
import { setTimeout as sleep } from "node:timers/promises"
import { descendants, kill, run } from "./machine.ts"

export const until = async (what, check, seconds = 120) => {
  for (const started = Date.now(); !(await check()); await sleep(100)) {
    if (Date.now() - started > seconds * 1000) throw new Error(`After ${seconds} s it is still not so that ${what}`)
  }
}

const engineAnswers = () =>
  new Promise((resolve) => spawn("docker", ["version"], { stdio: "ignore" }).on("exit", (code) => resolve(code === 0)))

export const faultsOf = ({ steady, victim, diskBytes, random, ledger }) => {
  const anyReplica = () => random.pick([steady, victim])
  const isReady = async () => (await victim.get("/ready")).ok
  const isBusy = async () => (await victim.total("episodes_live")) >= 4
  const restart = async (fault, stop) => {
    // The client avoids a server for a while after a fault, and a stop then would lose nothing.
    await until("the client has gone back to the victim", isBusy)
    await ledger.restarts.during(async () => {
      await stop()
      const held = parseInt(run("wc", "-l", join(victim.out, "episodes.jsonl")))
      ledger.stops.push({ fault, at: Date.now(), held })
      await victim.start()
    })
  }
  const crash = (othersOf) => async () => {
    kill([victim.child, ...othersOf(victim.child.pid)])
    await victim.exited
    // A kill seldom falls inside a write, so the torn line that it could leave is made here.
    for (const name of ["episodes.jsonl", "transcripts.jsonl"])
      fs.appendFileSync(join(victim.out, name), '{"episode":"to')
  }
  const drain = async () => {
    victim.child.kill("SIGTERM")
    const code = await victim.exited
    if (code !== 0) ledger.fault("a drained server did not exit cleanly", code)
  }
  let sandboxKills = 0
  const killSandboxes = async () => {
    // Every other time it is the starter, which waits for them all.
    const names = sandboxKills++ % 2 === 0 ? ["bwrap", "bash"] : ["perl"]
    const { pid } = anyReplica().child
    const found = () => descendants(pid).filter(({ name }) => names.includes(name))
    await until("the replica has sandboxes", () => found().length > 0)
    kill(found())
    // A sandbox that was started ahead may be given out before its death is noticed.
    await sleep(500)
  }
  const fillDisk = async () => {
    const resize = (bytes) => run("mount", "-o", `remount,size=${bytes}`, victim.out)
    const filler = join(victim.out, "filler")
    const { blocks, bfree, bsize } = fs.statfsSync(victim.out)
    resize((blocks - bfree) * bsize + 2 ** 23)
    await fs.promises.writeFile(filler, Buffer.alloc(2 ** 24)).catch(() => {})
    await until("a full server is not ready", async () => !(await isReady()))
    await sleep(random.int(200, 1500))
    fs.rmSync(filler)
    resize(diskBytes)
    await until("the server is ready again", isReady)
  }

  return {
    "cut a link": async () => {
      for (let cuts = 0; cuts < 8; cuts++) {
        anyReplica().link.each((socket) => socket.destroy())
        await sleep(random.int(20, 300))
      }
    },
    "stall a link": async () => {
      const { link } = anyReplica()
      link.each((socket) => socket.pause())
      await sleep(random.int(500, 3000))
      link.each((socket) => socket.resume())
    },
    "stall a client past its lease": () => void (ledger.stalls += 4),
    "kill the namespace sandboxes": () => ledger.sandboxKills.during(killSandboxes),
    "kill the containers": () =>
      kill(descendants(1).flatMap(({ name, pid }) => (name.startsWith("containerd-shim") ? descendants(pid) : []))),
    "kill the Docker engine": async () => {
      const engine = descendants(1).find(({ name }) => name === "dockerd")
      const [program, ...args] = fs.readFileSync(`/proc/${engine.pid}/cmdline`, "utf8").split("\0").slice(0, -1)
      kill([engine])
      await sleep(random.int(500, 1500))
      spawn(program, args, { stdio: "ignore" }).unref()
      await until("the engine is back", engineAnswers)
    },
    "kill the server": (name) =>
      restart(
        name,
        crash(() => []),
      ),
    "kill the server and its helpers": (name) => restart(name, crash(descendants)),
    "drain the server": (name) => restart(name, drain),
    "fill the disk": () => ledger.fullDisks.during(fillDisk),
  }
}
