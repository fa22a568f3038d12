/**
 * Files in the backend's folder that say what has happened to sandboxes. Unlike a message, they are there before the
 * server sees the effect, and they outlive the launcher. Once made, none of them needs more room on the disk.
 */
import * as fs from "node:fs"
import { join } from "node:path"
import { readOrEmpty } from "../core/resources/machine.ts"
import type { Resource, Verdict } from "../core/resources/rules.ts"

/** Lines of JSON: its parent's at the start and at the exit of process 1, and the launcher's if it stops it. */
export const statusFile = (home: string, id: number): string => join(home, "status", String(id))

export interface Status {
  readonly "child-pid"?: number
  readonly "exit-code"?: number
  readonly verdict?: Verdict
}

export const readStatus = (file: string): Status => {
  const members = readOrEmpty(file).match(/(?<=^\{).*(?=\}$)/gm) ?? []
  return JSON.parse(`{${members.join(",")}}`) as Status
}

export const writeVerdict = (file: string, verdict: Verdict): void =>
  fs.appendFileSync(file, `${JSON.stringify({ verdict })}\n`)

/** Its time of modification is when the resource last ran out. */
const markerOf = (home: string, resource: Resource): string => join(home, "status", resource)

export const markExhausted = (home: string, resource: Resource): void =>
  fs.utimesSync(markerOf(home, resource), new Date(), new Date())

export const exhaustedSince = (home: string, resource: Resource, timeMs: number): boolean =>
  Math.round(fs.statSync(markerOf(home, resource), { throwIfNoEntry: false })?.mtimeMs ?? 0) >= timeMs

/** Leaves what an earlier launcher has made. */
export const prepareStatus = (home: string): void => {
  fs.mkdirSync(join(home, "status"), { recursive: true })
  for (const marker of [markerOf(home, "disk"), markerOf(home, "memory")].filter((path) => !fs.existsSync(path))) {
    fs.writeFileSync(marker, "")
    fs.utimesSync(marker, 0, 0)
  }
}
