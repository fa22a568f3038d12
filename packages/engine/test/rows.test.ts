import { Effect } from "effect"
import * as fc from "fast-check"
import { expect, test } from "vitest"
import { buildRows } from "#engine"
import { wholeIds } from "#models"
import { readAnswer } from "../src/answer.ts"
import { CallLog } from "../src/call-log.ts"

const recordOf = (episode, reward, fields) => ({
  episode,
  reward,
  task: "t",
  harness: { id: "h" },
  seed: 0,
  trainable: true,
  group: { id: "g", size: 3 },
  ...fields,
})

/** Each call is `{prompt_ids, completion_ids}`, with perhaps a chain, a purpose and `discarded`. */
const transcriptOf = (calls) => {
  const log = new CallLog()
  for (const [call, { chain = 0, purpose = "act", discarded, ...tokens }] of calls.entries()) {
    Effect.runSync(log.open({ chain, purpose, messages: [], tools: [] }))
    log.answer(readAnswer(log, { call, reply: {}, tokens }, true).success)
    if (discarded) log.report({ kind: "discarded", detail: "" })
  }
  return { calls: log.records() }
}
const segments = (count) =>
  transcriptOf(Array.from({ length: count }, (_, chain) => ({ chain, prompt_ids: [1], completion_ids: [2] })))

test("each rollout counts once in its group's baseline, and a null not at all", () => {
  const group = [
    [recordOf("a", 1), segments(4)],
    [recordOf("b", 0), segments(1)],
    [recordOf("c", null), segments(1)],
  ]
  const advantages = (...given) => buildRows(...given).rows.map(({ advantage }) => advantage)
  expect(advantages(group)).toEqual([0.5, 0.5, 0.5, 0.5, -0.5])
  expect(advantages(group, { normalize: true })[4]).toBeCloseTo(-Math.SQRT1_2, 5)
  expect(advantages(group.slice(1))).toEqual([null])
  const equal = ["a", "b", "c"].map((name) => [recordOf(name, 0.1), segments(1)])
  expect(advantages(equal, { normalize: true })).toEqual([0, 0, 0])
})

test("a held-out episode gives no rows, and says so", () => {
  expect(buildRows([[recordOf("a", 1, { trainable: false }), segments(1)]])).toMatchObject({
    rows: [],
    episodes: [{ skipped: "not_trainable" }],
  })
})

test("a side call, a subagent and a discarded reply do not split the row round them", () => {
  const transcript = transcriptOf([
    { prompt_ids: [1], completion_ids: [2] },
    { chain: 1, purpose: "side", prompt_ids: [9], completion_ids: [9] },
    { chain: 2, purpose: "subagent", prompt_ids: [7], completion_ids: [8] },
    { prompt_ids: [1, 2, 3], completion_ids: [9], discarded: true },
    { prompt_ids: [1, 2, 3], completion_ids: [4] },
  ])
  expect(buildRows([[recordOf("a", 1), transcript]]).rows).toMatchObject([
    { prompt_ids: [1], completion_ids: [2, 3, 4], mask: [1, 0, 1] },
    { prompt_ids: [7], completion_ids: [8], reason: "new_chain" },
  ])
})

test("whatever the calls, each sampled id carries loss once, after the very prompt that it was sampled from", async () => {
  const ids = fc.array(fc.nat(1), { minLength: 1, maxLength: 3 })
  const move = fc.record({
    chain: fc.nat(1),
    cut: fc.constantFrom(0, 0, 1, 4),
    added: ids,
    completion_ids: ids,
    discarded: fc.boolean(),
  })
  const property = fc.property(fc.array(move, { maxLength: 12 }), (moves) => {
    const lines = [[], []]
    const calls = moves.map(({ cut, added, ...call }) => {
      const prompt_ids = [...lines[call.chain].slice(0, cut ? -cut : undefined), ...added]
      lines[call.chain] = [...prompt_ids, ...call.completion_ids]
      return { ...call, prompt_ids }
    })
    const transcript = transcriptOf(calls)
    expect(transcript.calls.map(({ tokens }) => wholeIds(tokens, (call) => transcript.calls[call].tokens))).toEqual(
      calls.map(({ prompt_ids, completion_ids }) => [...prompt_ids, ...completion_ids]),
    )
    const { rows } = buildRows([[recordOf("a", 1), transcript]])
    const found = rows.flatMap((row) =>
      row.calls.map(({ call, start, end }) => [
        call,
        [...row.prompt_ids, ...row.completion_ids.slice(0, start)],
        row.completion_ids.slice(start, end),
      ]),
    )
    const kept = calls.flatMap((one, call) => (one.discarded ? [] : [[call, one.prompt_ids, one.completion_ids]]))
    expect(found.toSorted(([one], [other]) => one - other)).toEqual(kept)
    expect(rows.flatMap((row) => row.completion_ids.filter((_, at) => row.mask[at]))).toEqual(
      found.flatMap((one) => one[2]),
    )
  })
  await fc.assert(property, { seed: 5, numRuns: 300 })
})
