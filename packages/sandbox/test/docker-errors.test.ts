import { Effect } from "effect"
import { expect, test } from "vitest"
import { containerOn } from "../src/docker/container.ts"

const runc = "failed to create shim task: OCI runtime create failed: runc create failed:"

test.each([
  ["no_shell", 400, `${runc} unable to start container process: exec: "bash": executable file not found in $PATH`],
  ["no_shell", 500, "unable to find user agent: no matching entries in passwd file"],
  ["no_shell", 500, "Cannot mkdir: /app is not a directory"],
  ["no_shell", 409, "Container 1f is not running"],
  ["lost", 500, "task 1f: already exists"],
  ["lost", 500, `${runc} container with id exists: 1f`],
  ["lost", 500, "dial unix /run/containerd/containerd.sock: connect: no such file or directory"],
  ["lost", 500, "context deadline exceeded"],
  ["lost", 409, "container is marked for removal and cannot be started"],
])("only what its files can cause may be blamed on an agent: %s for %i, %s", async (cause, statusCode, message) => {
  const exec = () => Promise.reject(Object.assign(new Error(message), { statusCode }))
  expect(await Effect.runPromise(Effect.flip(containerOn({ exec }).script("true")))).toMatchObject({ cause })
})
