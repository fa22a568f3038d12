/** Reads an unpacked image from the host. */
import * as fs from "node:fs"
import { join } from "node:path"
import { lastId } from "../core/ids/map.ts"
import type { Stack } from "../images/image.ts"
import { fileIn, find } from "../images/links.ts"
import { ETC_OF_OUR_OWN, place } from "./layout.ts"

const MAX_TABLE_BYTES = 2 ** 22

export const hasProgram = (stack: Stack, name: string, path: string): boolean =>
  path.split(":").some((folder) => fileIn(stack, `${folder}/${name}`))

export interface Identity {
  readonly uid: number
  readonly gid: number
  /** Those that /etc/group adds. */
  readonly groups: ReadonlyArray<number>
  readonly home: string
}

const table = (stack: Stack, path: string): Array<Array<string>> => {
  const file = fileIn(stack, path)
  if (!file || fs.statSync(file).size > MAX_TABLE_BYTES) return []
  return fs
    .readFileSync(file, "utf8")
    .split("\n")
    .map((line) => line.split(":"))
}

const readIdentity = (stack: Stack, given: string): Identity => {
  const [user, group] = given.split(":")
  const lookUp = (path: string, key: string): Array<string> => {
    const row = table(stack, path).find(([name, , id]) => name === key || id === key)
    if (row) return row
    if (key === "root" || /^\d{1,9}$/.test(key)) return [key, "", key === "root" ? "0" : key, "0", "", "/"]
    throw new Error(`"${key}" is not in the sandbox's ${path}. Use a name that is, or a number`)
  }
  const [name = "", , uid, ownGid, , home] = lookUp("/etc/passwd", user || "0")
  const gid = Number(group ? lookUp("/etc/group", group)[2] : ownGid)
  const memberships = group ? [] : table(stack, "/etc/group").filter((row) => row[3]?.split(",").includes(name))
  const groups = [...new Set([gid, ...memberships.map(([, , id]) => Number(id))])]
  return { uid: Number(uid), gid, groups, home: home || "/" }
}

const identities = new WeakMap<Stack, Map<string, Identity>>()

/** Reads `user` or `user:group`, by name or id, as Docker does. Empty is root. */
export const identityIn = (stack: Stack, given: string): Identity => {
  const known = identities.get(stack) ?? new Map<string, Identity>()
  const identity = known.get(given) ?? readIdentity(stack, given)
  identities.set(stack, known.set(given, identity))
  return identity
}

/** Apt downloads as a user of its own, unless it is told that there is none. */
export const APT_AS_ROOT = { path: "/etc/apt/apt.conf.d/00sandbox", text: 'APT::Sandbox::User "root";\n' }

/** What a container engine adds to an image, as layers to lay over it. */
export const placeLayers = (folder: string): void => {
  for (const layer of ["plain", "apt"].map((name) => join(folder, name))) {
    for (const name of ["hosts", "hostname"] as const) place(join(layer, "etc", name), ETC_OF_OUR_OWN[name])
    for (const name of [".dockerenv", "etc/resolv.conf"]) place(join(layer, name), "")
    fs.symlinkSync("/proc/mounts", join(layer, "etc/mtab"))
    for (const name of ["", "etc", "proc", "dev", "sys"]) {
      fs.mkdirSync(join(layer, name), { recursive: true })
      fs.chmodSync(join(layer, name), 0o755)
    }
  }
  place(join(folder, "apt", APT_AS_ROOT.path), APT_AS_ROOT.text)
}

export const layerFor = (folder: string, stack: Stack): string =>
  join(folder, lastId() === 0 && find(stack, "/etc/apt/apt.conf.d") ? "apt" : "plain")
