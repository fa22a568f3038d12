/** The fleet on a simulated engine, which fails at chosen moments. docker.full.test.ts does the like to a real one. */
import { Duplex } from "node:stream"
import * as fc from "fast-check"
import { expect, test, vi } from "vitest"
import { BEACON_LABEL, Fleet, SERVER_LABEL } from "../src/docker/fleet.ts"

vi.mock("node:timers/promises", () => ({ setTimeout: () => new Promise(setImmediate) }))

const CONFIG = { Image: "any" }
const READY = Buffer.from("\x01\0\0\0\0\0\0\x06ready\n", "latin1")
const attached = () => {
  const socket = new Duplex({ read() {}, write: (_, __, done) => done() })
  socket.push(READY)
  return socket
}
const failure = (fields) => Promise.reject(Object.assign(new Error("The engine failed"), fields))

/** Each request to create, list or remove takes the next of `faults`. A late create ends after some more requests. */
const engineWith = (faults = []) => {
  const containers = new Map()
  const late = new Map()
  const request = async (act) => {
    for (const [name, making] of late) if (--making.requests < 0 && late.delete(name)) making.finish()
    const fault = faults.shift()
    if (fault === "down") return failure({ syscall: "connect" })
    if (fault === "busy") return failure({ statusCode: 500 })
    const answer = await act(fault)
    return fault ? failure({ code: "ECONNRESET" }) : answer
  }
  const getContainer = (id) => ({
    id,
    modem: { dial: (_, answer) => answer(null, attached()) },
    start: async () => (containers.has(id) ? (containers.get(id).State = "running") : failure({ statusCode: 404 })),
    remove: ({ force }) =>
      request(() => {
        if (!force && containers.get(id)?.State === "running") return failure({ statusCode: 409 })
        return containers.delete(id) || failure({ statusCode: 404 })
      }),
  })
  const add = (name, Labels, State = "created") =>
    containers.set(name, { Id: name, Names: [`/${name}`], Labels, State, Created: Date.now() / 1000 })
  const docker = {
    getContainer,
    listContainers: () => request(() => structuredClone([...containers.values()])),
    createContainer: ({ name = crypto.randomUUID(), Labels }) =>
      request((fault) => {
        if (containers.has(name) || late.has(name)) return failure({ statusCode: 409 })
        if (fault === "late") late.set(name, { requests: 6, finish: () => add(name, Labels) })
        else add(name, Labels)
        return getContainer(name)
      }),
  }
  return { docker, add, containers, left: () => [...containers.keys(), ...late.keys()] }
}

test("whichever requests fail, lose their answers or end late, a fleet that has closed leaves nothing", () => {
  const faults = fc.array(fc.constantFrom(undefined, undefined, "down", "busy", "lost", "late"), { maxLength: 20 })
  return fc.assert(
    fc.asyncProperty(faults, fc.array(fc.boolean(), { maxLength: 4 }), async (given, discards) => {
      const { docker, left } = engineWith([...given])
      const fleet = new Fleet(docker, 1)
      for (const discard of discards) {
        const box = await fleet.take(CONFIG).catch(() => {})
        if (box && discard) fleet.discard(box)
      }
      const underWay = fleet.take(CONFIG).catch(() => {})
      await fleet.close()
      await underWay
      expect(left()).toEqual([])
    }),
    { seed: 1, numRuns: 300 },
  )
})

test("a server that died before its beacon had started leaves nothing once another has stopped", async () => {
  const { docker, add, left } = engineWith()
  add("its beacon", { [SERVER_LABEL]: "dead", [BEACON_LABEL]: "" })
  add("its sandbox", { [SERVER_LABEL]: "dead" }, "exited")
  add("lit beacon", { [SERVER_LABEL]: "alive", [BEACON_LABEL]: "" }, "running")
  add("live sandbox", { [SERVER_LABEL]: "alive" })
  const fleet = new Fleet(docker, 0)
  await expect.poll(left).toEqual(["its beacon", "lit beacon", "live sandbox"])
  await fleet.close()
  expect(left()).toEqual(["lit beacon", "live sandbox"])
})

test("a server whose beacon is removed before it starts makes another", async () => {
  const { docker, containers } = engineWith()
  const createContainer = vi.fn(docker.createContainer).mockImplementationOnce(async (request) => {
    const beacon = await docker.createContainer(request)
    await new Fleet(docker, 0).close()
    return beacon
  })
  const fleet = new Fleet({ ...docker, createContainer }, 0)
  await fleet.take(CONFIG)
  expect(createContainer).toHaveBeenCalledTimes(3)
  expect([...containers.values()].map(({ State }) => State)).toEqual(["running", "running"])
  await fleet.close()
})
