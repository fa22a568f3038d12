import * as fc from "fast-check"
import { expect, test } from "vitest"
import { countRequest, requestBudget, TokenBudget } from "../src/window.ts"

const toolOf = (description) => ({ type: "function", function: { name: "a", description, parameters: {} } })

test("a growing request fits exactly when its count does", async () => {
  const tokenizer = { name: "thirds", count: (text) => Math.ceil(text.length / 3) }
  const text = fc.nat(600).map((length) => "a".repeat(length))
  const property = fc.property(fc.array(text, { maxLength: 4 }), fc.array(text), (descriptions, contents) => {
    const tools = descriptions.map(toolOf)
    const messages = contents.map((content) => ({ role: "user", content }))
    const budget = new TokenBudget(tokenizer, 600, tools)
    for (let length = 0; length <= messages.length; length++) {
      const request = messages.slice(0, length)
      expect(budget.fits(request)).toBe(countRequest(tokenizer, request, tools) <= requestBudget(600))
    }
  })
  await fc.assert(property, { seed: 1 })
})

test("a request whose bytes fit is never tokenized", () => {
  const tokenizer = { name: "unused", count: () => expect.unreachable() }
  expect(new TokenBudget(tokenizer, 8000, [toolOf("Runs.")]).fits([{ role: "user", content: "Go." }])).toBe(true)
})
