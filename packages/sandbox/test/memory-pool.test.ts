/** The pool on a simulated clock, with processes that only take time. */
import { EventEmitter } from "node:events"
import { afterEach, beforeEach, expect, test, vi } from "vitest"
import { Pool } from "../src/memory/pool.ts"
import { Tree } from "../src/memory/tree.ts"

const START_MS = 300
const machine = vi.hoisted(() => ({}))
vi.mock("node:child_process", () => ({ fork: () => machine.fork() }))
vi.mock("node:os", () => ({ availableParallelism: () => 2 }))

let pool
beforeEach(() => {
  vi.useFakeTimers()
  pool = new Pool()
  Object.assign(machine, { slowness: 1, started: 0 })
  machine.fork = () => {
    const child = new EventEmitter()
    const say = (ms, message) => setTimeout(() => child.emit("message", message), ms * machine.slowness)
    const send = ({ command }) => say(command.ms, { changes: [], output: "", outcome: { exitCode: 0 } })
    machine.started++
    say(START_MS, "ready")
    return Object.assign(child, { send, kill: () => {} })
  }
})
afterEach(() => {
  pool.close()
  vi.useRealTimers()
})

/** Gives the commands' lengths in the order in which they ended. */
const play = (lengths) => {
  const ended = []
  for (const [diskId, ms] of lengths.entries()) {
    const command = { ms, timeoutMs: 1e9 }
    pool.submit({ diskId, disk: { tree: new Tree() }, command, done: () => ended.push(ms), failed: () => {} })
  }
  while (ended.length < lengths.length) vi.advanceTimersByTime(100)
  return ended
}

test.each([
  [1, 1],
  [5, 2],
  [50, 2],
])("quick commands on two cores that are %d times slower get %d workers", (slowness, workers) => {
  machine.slowness = slowness
  play(Array(100).fill(60))
  expect(machine.started).toBe(workers)
})

test("a machine that becomes busy costs one worker more", () => {
  play(Array(10).fill(200))
  expect(machine.started).toBe(2)
  machine.slowness = 50
  play(Array(100).fill(60))
  expect(machine.started).toBe(3)
})

test.each([1, 50])("slow commands hold up no quick one on a machine that is %d times slower", (slowness) => {
  machine.slowness = slowness
  expect(play([9000, 9000, 9000, 5, 5])).toEqual([5, 5, 9000, 9000, 9000])
  expect(machine.started).toBe(4)
})
