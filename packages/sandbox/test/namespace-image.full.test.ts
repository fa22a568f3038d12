import * as fs from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { Effect } from "effect"
import { afterAll, describe, expect, onTestFinished, test } from "vitest"
import { canMakeTestImage, TEST_IMAGE, testImageArchive } from "../../../test/images.ts"
import { has } from "../../../test/needs.ts"
import { checksFor } from "../src/conformance.ts"
import { stackOf } from "../src/images/links.ts"
import { openImages } from "../src/images/store.ts"
import { namespaceBackend } from "../src/namespace/backend.ts"
import { openEgress } from "../src/network/egress.ts"
import { imageChecks } from "./image-checks.ts"
import { causeOf, hasBubblewrap, held, heldForFile, output, run } from "./namespace-world.ts"
import { processChecks } from "./process-checks.ts"
import { userChecks } from "./user-checks.ts"

if (hasBubblewrap && has("the test image", canMakeTestImage())) {
  const image = { name: TEST_IMAGE }
  const cacheFolder = fs.mkdtempSync(join(tmpdir(), "namespace-images-"))
  fs.chmodSync(cacheFolder, 0o755)
  afterAll(() => fs.rmSync(cacheFolder, { recursive: true, force: true }))
  const images = await heldForFile(openImages({ cacheFolder, imageMap: [[TEST_IMAGE, testImageArchive()]] }))
  const unpacked = await heldForFile(images.unpacked(image))
  const backend = await heldForFile(namespaceBackend({ images, egress: await heldForFile(openEgress()), poolSize: 2 }))
  const open = (spec = {}) => held(backend.open({ files: [], image, ...spec }))

  describe.concurrent("conformance", () => {
    const onImage = { ...backend, open: (spec) => backend.open({ image, ...spec }) }
    for (const { name, run } of [
      ...checksFor(backend),
      ...imageChecks(image),
      ...userChecks(image),
      ...processChecks(image),
    ])
      if (!name.includes("1 GB")) test(name, () => Effect.runPromise(run(onImage)))
  })

  test.each([
    ["ignores the image", "lets an image's root", { image: undefined }],
    ["ignores the user", "runs the agent and the grader", { user: "root" }],
    ["drops the spec's files", "places files through", { files: [] }],
  ])("a backend that %s fails the check that %s", async (_, start, change) => {
    const check = imageChecks(image).find(({ name }) => name.startsWith(start))
    const broken = { ...backend, open: (spec) => backend.open({ ...spec, ...change }) }
    expect((await Effect.runPromise(Effect.flip(check.run(broken)))).message).toMatch(/^Expected/)
  })

  /** A backend whose one image is a folder in a closed home, which `fill` may add to. */
  const withImage = async (config, fill = (_root, _home) => {}) => {
    const home = fs.mkdtempSync(join(cacheFolder, "home-"))
    const root = join(home, "sha256:a,b")
    fs.mkdirSync(join(root, "bin"), { recursive: true })
    fill(root, home)
    const images = { unpacked: () => Effect.succeed({ ...unpacked, stack: stackOf(root), ...config }) }
    return held(namespaceBackend({ images, poolSize: 0 }))
  }

  test("an image gives its environment, directory and user, under the spec's", async () => {
    const config = { stack: unpacked.stack, env: { A: "image", B: "image" }, workdir: "/srv/new", user: "user" }
    const sandbox = await held((await withImage(config)).open({ files: [], image, env: { B: "spec" } }))
    expect(await output(sandbox, "echo $A $B $PWD $HOME; id -un")).toBe("image spec /srv/new /home/user\nuser\n")
  })

  test("an image without bash, and a user that it lacks, are refused by name", async () => {
    const refusal = async (opening) => (await held(Effect.flip(opening))).message
    expect(await refusal((await withImage({})).open({ files: [], image }))).toMatch(/tackroom-test:latest has no bash/)
    expect(await refusal(backend.open({ files: [], image, user: "ghost" }))).toMatch(/"ghost" is not in .*passwd/)
  })

  test("an image's links never lead a spec's files or a mount to the host", async () => {
    const outside = fs.mkdtempSync(join(tmpdir(), "namespace-outside-"))
    fs.chmodSync(outside, 0o777)
    const linked = await withImage({}, (root) => {
      fs.writeFileSync(join(root, "bin/bash"), "")
      for (const name of ["out", "proc"]) fs.symlinkSync(outside, join(root, name))
    })
    const mounts = [{ source: outside, target: "/out/mounted" }]
    const sandbox = await held(linked.open({ image, mounts, files: [{ path: "/out/file", content: "inside" }] }))
    expect(await output(sandbox, `echo $(<${outside}/file)`)).toBe("inside\n")
    expect(fs.readdirSync(outside)).toEqual([])
    fs.rmdirSync(outside)
  })

  test("placeholders are each sandbox's own, and change no folder of the image under any umask", async () => {
    const umask = process.umask(0o077)
    onTestFinished(() => void process.umask(umask))
    const empty = (...folders) => ({ files: folders.map((path) => ({ path: `${path}/.placeholder`, content: "" })) })
    const list = "stat -c '%n %a %u' /etc /logs /logs/a /logs/a/.placeholder 2>/dev/null"
    const listed = "/etc 755 0\n/logs 755 0\n/logs/a 755 0\n/logs/a/.placeholder 644 0\n"
    const first = await open(empty("/logs/a", "/logs/b"))
    expect(await output(first, `${list}; rm -r /logs/a; echo mine >/logs/b/.placeholder`)).toBe(listed)
    expect(await output(await held(first.fork), "ls /logs; cat /logs/b/.placeholder")).toBe("b\nmine\n")
    expect(await output(await open(empty("/logs/a", "/logs/b")), `${list}; cat /logs/b/.placeholder`)).toBe(listed)
    expect(await output(await open(empty("/logs/c")), "ls /logs")).toBe("c\n")
    const inImage = await open(empty("/tmp", "/bin"))
    expect(await output(inImage, "stat -c %a /tmp; ls /usr/bin/.placeholder")).toBe("1777\n/usr/bin/.placeholder\n")
  })

  test("a task's folder of empty files can be renamed", async () => {
    const sandbox = await open({ files: [{ path: "/project/one/__init__.py", content: "" }] })
    // Where it cannot, `mv` copies it.
    const inodes = await output(sandbox, "cd /project; stat -c %i one; mv one two; stat -c %i two")
    expect(inodes).toMatch(/^(\d+)\n\1\n$/)
  })

  test("root is not the host's, cannot reach the supervisor, and can serve on port 80", async () => {
    const sandbox = await open()
    const attempts = ["head -c1 /proc/1/environ", "unshare -Ur true", "mknod /disk b 8 0", "touch /dev/.sandbox/x"]
    for (const attempt of attempts) expect((await run(sandbox, attempt)).exitCode, attempt).toBe(1)
    await run(sandbox, "mkdir /www; cd /www; echo page >index.html; python3 -m http.server 80 >/dev/null 2>&1 &")
    const grader = await held(sandbox.inspect({ keepServices: true }))
    expect(await output(grader, "curl -s --retry 15 --retry-delay 1 --retry-connrefused localhost")).toBe("page\n")
  })

  test.runIf(process.getuid() === 0)("root cannot read a mounted file of the host's root", async () => {
    const source = fs.mkdtempSync(join(cacheFolder, "mounted-"))
    fs.writeFileSync(join(source, "key"), "secret", { mode: 0o600 })
    const sandbox = await open({ mounts: [{ source, target: "/mnt" }] })
    expect(await output(sandbox, "stat -c %U /mnt/key; cat /mnt/key")).toMatch(/^nobody\n.*Permission denied/)
  })

  test("a grader that is not root starts on a root folder that the agent has closed", async () => {
    const sandbox = await open()
    await run(sandbox, "chmod 0 /")
    expect(await output(await held(sandbox.inspect({ user: "user" })), "id -un")).toBe("user\n")
  })

  test.runIf(process.getuid() === 0)("another user's deleted files count against the disk", async () => {
    const sandbox = await open({ user: "user", limits: { diskMb: 20 } })
    const hoard = "cd; for n in {1..60}; do exec {f}>gone; rm gone; head -c 10M /dev/zero >&$f; sleep 0.2; done"
    expect(await causeOf(sandbox, hoard)).toBe("over_limit")
  })

  test("a grader's own files work when the agent has deleted everything", async () => {
    const sandbox = await open()
    await run(sandbox, "rm -rf /* 2>/dev/null")
    const grader = await held(sandbox.inspect({ privateFolders: ["/tests"] }))
    const content = Uint8Array.of(0, 255)
    await Effect.runPromise(grader.write([{ path: "/tests/a/test.sh", content, executable: true }]))
    expect([...(await Effect.runPromise(grader.read("/tests/a/test.sh", 9)))]).toEqual([...content])
    expect(await run(grader, "bash /tests/a/test.sh")).toMatchObject({ exitCode: 127 })
  })

  test("a fork keeps what was deleted from the image", async () => {
    const parent = await open()
    await run(parent, "rm /etc/group; rm -r /usr/share; mkdir /usr/share; touch /usr/share/new")
    const copy = await held((await held(parent.fork)).fork)
    expect(await output(copy, "ls /usr/share; test -e /etc/group || echo gone")).toBe("new\ngone\n")
  })
}
