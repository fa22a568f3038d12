/** What a sandbox sees of the host, and the bubblewrap arguments that arrange it. */
import * as fs from "node:fs"
import { dirname, join, resolve } from "node:path"
import { findProgram, PATH, sandboxOwner } from "../core/host.ts"
import { isWithin } from "../core/paths.ts"

export const HOME = "/home/agent"
/** Our own programs, read-only, in a place that no image uses. */
export const TOOLS = "/dev/.sandbox"

/** Where a sandbox's files, or its changes to its image, are in its host folder. */
export const filesOf = (folder: string): string => join(folder, "root")

/** What the backend keeps in its host folder for all sandboxes. */
export const sharedIn = (home: string) => ({
  hostTools: join(home, "host-tools"),
  imageTools: join(home, "image-tools"),
  layers: join(home, "layers"),
  filter: join(home, "filter"),
  enter: join(home, "enter.pl"),
  starter: join(home, "starter.pl"),
})

const SYSTEM_FOLDERS = ["/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32"]

/** Programs need these, and they hold no secret. The rest of /etc may: proxies, tokens, package mirrors, users. */
const ETC_FROM_HOST = ["ld.so.cache", "os-release", "debian_version", "mime.types", "protocols", "services"]
export const ETC_OF_OUR_OWN = {
  passwd: `root:x:0:0:root:/root:/bin/bash\nagent:x:1000:1000:agent:${HOME}:/bin/bash\nnobody:x:65534:65534::/:/bin/false\n`,
  group: "root:x:0:\nagent:x:1000:\nnogroup:x:65534:\n",
  hostname: "sandbox\n",
  hosts: "127.0.0.1 localhost sandbox\n::1 localhost\n",
  "nsswitch.conf": "passwd: files\ngroup: files\nhosts: files\n",
}

export interface System {
  /** Arguments that mount the system on a sandbox's own root. */
  readonly mounts: ReadonlyArray<string>
  /** Top-level folders that those mounts cover. */
  readonly mountPoints: ReadonlyArray<string>
  /** Top-level links, such as /bin, and their targets. */
  readonly links: Readonly<Record<string, string>>
}

export const systemFolders = (): Array<string> => SYSTEM_FOLDERS.filter((path) => fs.existsSync(path))
const isLink = (path: string): boolean => fs.lstatSync(path).isSymbolicLink()

/** Whether a sandbox can run this program: a link into /opt or a home folder leads nowhere inside. */
export const systemHas = (name: string): boolean => {
  const file = findProgram(name, PATH)
  return file !== undefined && systemFolders().some((folder) => isWithin(fs.realpathSync(file), folder))
}

/** Whether the user that runs sandboxes can reach this real folder, given that the server can. */
export const ownerCanEnter = (path: string): boolean =>
  path === "/" || !sandboxOwner() || ((fs.statSync(path).mode & 0o001) !== 0 && ownerCanEnter(dirname(path)))

/** Writes a file, and its folders, with permissions that do not depend on the umask. */
export const place = (path: string, content: string | Uint8Array, mode = 0o644): void => {
  fs.mkdirSync(dirname(path), { recursive: true })
  fs.writeFileSync(path, content)
  fs.chmodSync(path, mode)
}

/** Mounts that cover those of the paths that a sandbox could otherwise see. */
const covers = (hide: ReadonlyArray<string>, visible: ReadonlyArray<string>): Array<string> => {
  const isVisible = (path: string): boolean => visible.some((folder) => isWithin(path, folder))
  const missing = hide.find((path) => !fs.existsSync(path) && isVisible(resolve(path)))
  if (missing) throw new Error(`${missing} must be hidden from sandboxes, but does not exist yet. Create it first`)
  const paths = [...new Set(hide.filter((path) => fs.existsSync(path)).map((path) => fs.realpathSync(path)))]
  // Bubblewrap cannot mount in a folder that its user cannot enter, and has no need to.
  return paths
    .filter((path) => isVisible(path) && ownerCanEnter(dirname(path)))
    .filter((path) => !paths.some((other) => other !== path && isWithin(path, other) && other !== "/"))
    .flatMap((path) =>
      fs.statSync(path).isDirectory() ? ["--tmpfs", path, "--remount-ro", path] : ["--ro-bind", "/dev/null", path],
    )
}

/** Builds the sandboxes' /etc in `folder`, and describes the host's system around it. */
export const prepareSystem = (folder: string, hide: ReadonlyArray<string>): System => {
  const etc = join(folder, "etc")
  fs.mkdirSync(join(etc, "alternatives"), { recursive: true })
  for (const [name, content] of Object.entries(ETC_OF_OUR_OWN)) place(join(etc, name), content)
  for (const name of ETC_FROM_HOST)
    if (fs.existsSync(`/etc/${name}`)) place(join(etc, name), fs.readFileSync(`/etc/${name}`))

  const bound = systemFolders().filter((path) => !isLink(path))
  const linked = systemFolders().filter(isLink)
  return {
    mounts: [
      bound.flatMap((path) => ["--ro-bind", path, path]),
      ["--ro-bind", etc, "/etc", "--ro-bind-try", "/etc/alternatives", "/etc/alternatives"],
      covers(hide, bound),
    ].flat(),
    mountPoints: [...bound, "/etc", "/proc", "/dev"],
    links: Object.fromEntries(linked.map((path) => [path, fs.readlinkSync(path)])),
  }
}

/**
 * The supervisor is process 1, which no process inside can kill, and whose end is the end of them all. It
 * outlives the launcher, and exits when the server's end of its input closes.
 */
export const ISOLATION = [
  ["--unshare-user", "--unshare-ipc", "--unshare-pid", "--unshare-uts", "--unshare-cgroup-try", "--cap-drop", "ALL"],
  ["--hostname", "sandbox", "--as-pid-1", "--new-session"],
  ["--proc", "/proc", "--dev", "/dev", "--chdir", "/"],
].flat()
