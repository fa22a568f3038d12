/** The soak's checks, on episodes that went wrong. */
import { expect, test } from "vitest"
import { flawOf, grows, quartersOf } from "./audit.ts"

const number = 1_000_003
const played = { backend: "namespace", number, isRight: true, sent: 2, seen: 0b11 }
const graded = (ran, end = "finished") => ({ reward: ran * number, end })
const ungraded = { reward: null, end: "sandbox_failed" }

test.each([
  [undefined, {}, graded(0o11)],
  [undefined, { isRight: false }, graded(-0o11)],
  [undefined, { seen: 0b01, metKill: true }, graded(0o01)],
  [undefined, { seen: 0b01, metKill: true }, graded(0o11)],
  [undefined, { metKill: true }, ungraded],
  [undefined, { metRestart: true }, undefined],
  [undefined, { metRestart: true, metFullDisk: true, refusal: "No." }, undefined],
  ["not brought back", { metRestart: true, refusal: "No." }, undefined],
  ["not brought back", { metRestart: true, refusal: "No." }, ungraded],
  ["a step run twice", { metKill: true, metRestart: true }, graded(0o21)],
  ["a step run twice", { isRight: false }, graded(-0o12)],
  ["a wrong reward", { isRight: false }, graded(0o11)],
  ["a wrong reward", {}, graded(-0o11)],
  ["a wrong reward", { metKill: true }, graded(0o10)],
  ["a wrong reward", { number: number + 1 }, graded(0o11)],
  ["a wrong reward", {}, graded(0o111)],
  ["a step that failed, with no fault", { seen: 0, metRestart: true }, graded(0)],
  ["a step that failed, with no fault", {}, graded(0o11, "sandbox_broken")],
  ["no reward, with no fault", {}, ungraded],
  ["lost though no server was stopped", { metKill: true }, undefined],
  ["told but not stored", { told: graded(0o11), metRestart: true }, undefined],
  ["told but not stored", { told: graded(0o01) }, graded(0o11)],
])("the flaw is %s for %j, stored as %j", (flaw, changes, record) => {
  expect(flawOf({ ...played, ...changes }, record)).toBe(flaw)
})

test("a leak is growth, and a warm-up or a peak is not", () => {
  expect(grows(quartersOf([50, 55, 60, 65, 70, 75, 80, 85]), 8)).toBe(true)
  expect(grows(quartersOf([20, 50, 60, 61, 90, 60, 61, 120]), 8)).toBe(false)
})
