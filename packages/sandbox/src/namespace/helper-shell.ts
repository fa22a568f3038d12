/** Shells that start the launcher's short programs. A spawn costs Node several times what it costs a shell. */
import type { ChildProcess } from "node:child_process"
import { once } from "node:events"
import { CORES } from "../core/clock.ts"
import { asNamespaceRoot } from "../core/ids/map.ts"
import { spawnAsSelf } from "../core/ids/owner.ts"
import { shellWords } from "../core/shell/scripts.ts"

export const DIE_WITH_PARENT = ["setpriv", "--pdeathsig", "KILL"]

/** A new one takes several programs to start, and the members of a group are copied at the same time. */
const MOST_IDLE = Math.max(16, CORES)

const idle = new Set<ChildProcess>()

const takeShell = (): ChildProcess => {
  for (const shell of idle) if (idle.delete(shell)) return shell
  const shell = spawnAsSelf(asNamespaceRoot([...DIE_WITH_PARENT, "sh"]), { stdio: ["pipe", "pipe", "ignore"] })
  shell.stdin?.on("error", () => {})
  return shell.on("error", () => {}).on("exit", () => idle.delete(shell))
}

/** They are in the launcher's cgroup, which cannot be removed while they live. */
export const closeHelpers = async (): Promise<void> => {
  for (const shell of idle) if (shell.kill("SIGKILL")) await once(shell, "exit")
}

/** `output` has the errors too. The signal kills the shell, and with it a program that dies with its parent. */
export const runInHelper = (
  command: ReadonlyArray<string>,
  signal?: AbortSignal,
): Promise<{ readonly failed: boolean; readonly output: string }> =>
  new Promise((resolve) => {
    const shell = takeShell()
    let output = ""
    const kill = (): void => void shell.kill("SIGKILL")
    const finish = (failed: boolean, text: string): void => {
      signal?.removeEventListener("abort", kill)
      shell.off("close", onClose).stdout?.off("data", onData)
      resolve({ failed, output: text.trim() })
    }
    const onClose = (): void => finish(true, "it was killed")
    const onData = (chunk: Buffer): void => {
      output += chunk.toString()
      if (!output.endsWith("\0")) return
      const status = output.lastIndexOf("\n")
      finish(output.slice(status) !== "\n0\0", output.slice(0, status))
      if (idle.size < MOST_IDLE) idle.add(shell)
      else shell.stdin?.end()
    }
    signal?.addEventListener("abort", kill)
    shell.on("close", onClose).stdout?.on("data", onData)
    shell.stdin?.write(`${shellWords(command)} </dev/null 2>&1; printf '\\n%d\\0' $?\n`)
  })
