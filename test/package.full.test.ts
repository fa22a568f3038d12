/** The package as users get it: installed outside the checkout, and run on the oldest and the newest Node. */
import { execFile } from "node:child_process"
import { cpSync, existsSync, mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs"
import { tmpdir } from "node:os"
import { delimiter, dirname, join } from "node:path"
import { promisify } from "node:util"
import { afterAll, beforeAll, describe, expect, test } from "vitest"
import { packageFile } from "#protocol"
import manifest from "../package.json" with { type: "json" }

const root = packageFile(".")
const scratch = mkdtempSync(join(tmpdir(), "tackroom-package-"))
const source = join(scratch, "source")
const nodeFolders = { 20: join(scratch, "node20/node_modules/node/bin"), 24: dirname(process.execPath) }

/** Runs with none of the checkout's packages on the path, and none of the settings that `npm run` passes down. */
const run = async (node, cwd, command, ...args) => {
  const outside = process.env.PATH.split(delimiter).filter((folder) => !folder.endsWith("node_modules/.bin"))
  const inherited = Object.entries(process.env).filter(
    ([name]) => !/^(npm_(?!config_(registry|cache|cafile)$)|NODE_(ENV|PATH)$)/.test(name),
  )
  const env = { ...Object.fromEntries(inherited), PATH: [nodeFolders[node], ...outside].join(delimiter) }
  const finished = promisify(execFile)(command, args, { cwd, env, maxBuffer: 2 ** 26 })
  return (await finished.catch((error) => Promise.reject(new Error(`${error.message}\n${error.stdout}`)))).stdout
}

const project = (name, manifest = {}) => {
  const folder = join(scratch, name)
  mkdirSync(folder)
  writeFileSync(join(folder, "package.json"), JSON.stringify({ private: true, type: "module", ...manifest }))
  return folder
}

const npmInstall = (node, folder, ...what) =>
  run(node, folder, "npm", "install", "--prefer-offline", "--no-audit", "--no-fund", ...what)

let sourceFiles

beforeAll(async () => {
  // A repository of the working tree, so that what is not yet committed is tested too.
  const listed = await run(24, root, "git", "ls-files", "-z", "--cached", "--others", "--exclude-standard")
  sourceFiles = listed.split("\0").filter((path) => path && existsSync(join(root, path)))
  for (const path of sourceFiles) cpSync(join(root, path), join(source, path))
  await run(
    24,
    source,
    "sh",
    "-c",
    "git init -q && git add . && git -c user.name=test -c user.email=test@localhost commit -qm test",
  )
  await npmInstall(24, project("node20", { allowScripts: { node: true } }), "node@20.19")
})

afterAll(() => rmSync(scratch, { recursive: true, force: true }))

const pack = async () => {
  await run(24, root, "npm", "pack", "--pack-destination", scratch)
  return join(
    scratch,
    readdirSync(scratch).find((name) => name.endsWith(".tgz")),
  )
}

const typed = `
import { connect, TackroomError, type Observation } from "tackroom"
type Known<T> = 0 extends 1 & T ? never : T
const client = await connect("ws://127.0.0.1:8420", { token: "t" })
const episode = await client.reset({ seed: 1 }, { signal: AbortSignal.timeout(1) })
const result = await episode.step({ reply: { content: "Done" } })
const error = new TackroomError("closed", "")
export const known: [Known<typeof result.reward>, Known<typeof episode.observation>, Known<typeof error.code>] = [null, {} as Observation, "capacity"]
// @ts-expect-error: a misspelt option
await client.reset({ sead: 1 })
// @ts-expect-error: the reward may be null
result.reward.toFixed()
`

const played = `
import { spawn } from "node:child_process"
import { once } from "node:events"
import { connect } from "tackroom"
const server = spawn("node_modules/.bin/tackroom", ["serve", "--port", "0", "--backend", "memory", "--json"], { stdio: ["ignore", "pipe", "inherit"] })
process.on("exit", () => server.kill())
const client = await connect(JSON.parse((await once(server.stdout, "data"))[0]).url)
const episode = await client.reset({ harness: "base", seed: 1 })
const command = { function: { name: "bash", arguments: { command: "printf '\\\\uFEFF%0100d' $(python3 -c 'print(\\"select 7\\")' | sqlite3 :memory: | gzip | gunzip | awk '{print $1}')" } } }
const { observation } = await episode.step({ reply: { tool_calls: [command] } })
const { reward, info } = await episode.step({ reply: { content: "Done" } })
await client.close()
console.log(JSON.stringify([process.version.slice(0, 3), observation.messages.at(-1).content.trimEnd(), reward, info.end]))
server.kill()
`

// Each Node installs one way, and both run each installation. Node 20 takes git, where it must build as well.
describe.each([
  ["a tarball", 24, pack],
  ["a git URL", 20, () => `git+file://${source}`],
])("installed from %s", (name, installer, locate) => {
  let folder
  beforeAll(async () => {
    folder = project(name.replaceAll(" ", "-"))
    await npmInstall(installer, folder, await locate())
    writeFileSync(join(folder, "typed.ts"), typed)
    writeFileSync(join(folder, "played.js"), played)
  })

  test("every asset is there, and no source", () => {
    const installed = (path) => existsSync(join(folder, "node_modules/tackroom", path))
    const shipped = sourceFiles.filter((path) => path.includes("/assets/") && !/^infra\/|\/test\//.test(path))
    expect(shipped.filter((path) => !installed(path))).toEqual([])
    expect(sourceFiles.filter((path) => path.endsWith(".ts") && !shipped.includes(path)).filter(installed)).toEqual([])
  })

  test("nothing is installed that takes minutes to compile", () => {
    const addOns = Object.keys(manifest.overrides)
    expect(addOns.filter((addOn) => existsSync(join(folder, "node_modules", addOn)))).toEqual([])
  })

  test.each([20, 24])("the demo runs on Node %i", async (node) => {
    const { episodes, report } = JSON.parse(await run(node, folder, "node_modules/.bin/tackroom", "demo", "--json"))
    expect(episodes.map(({ reward }) => reward)).toEqual([1, 1])
    expect(report.splits.heldout.episodes).toBeGreaterThan(0)
  })

  test.each([20, 24])("the client plays an episode on Node %i", async (node) => {
    expect(JSON.parse(await run(node, folder, "node", "played.js"))).toEqual([
      `v${node}`,
      `\uFEFF${"7".padStart(100, "0")}`,
      0,
      "finished",
    ])
  })

  test.each([
    ["nodenext", "nodenext"],
    ["bundler", "esnext"],
  ])("its types resolve under %s, with nothing else installed", async (resolution, module) => {
    const flags = `--strict --exactOptionalPropertyTypes --noEmit --target es2022 --module ${module} --moduleResolution ${resolution}`
    expect(await run(24, folder, packageFile("node_modules/.bin/tsc"), ...flags.split(" "), "typed.ts")).toBe("")
  })
})
