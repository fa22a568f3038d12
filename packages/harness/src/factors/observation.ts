import { Schema } from "effect"
import { type Random, seeded } from "#harness-space"
import { defineFactor, template } from "../factor.ts"
import type { Lens } from "../lens.ts"
import { quotings } from "../quoting.ts"
import { someOf } from "../naming/style.ts"
import { fill, pools } from "../text.ts"

const { optionalKey } = Schema
const Quote = Schema.Literals(Object.keys(quotings) as Array<keyof typeof quotings>)

const Wrapper = Schema.Struct({
  template: template(["output"], ["tool", "exit_code", "pid", "duration_ms", "node", "pod", "namespace"]),
  quote: Quote,
})

const Words = someOf(Schema.String.check(Schema.isPattern(/^[\w-]+$/, { expected: "one word" })))
const Field = template(["value"], ["key"])

const Pool = Schema.Struct({
  styles: someOf(
    Schema.Struct({
      /** Without `{{output}}`, the output stands anywhere among the fields. */
      frame: template(["fields"], ["title", "output"]),
      field: Field,
      /** For a field whose value is no number, if that is written in another way. */
      text: optionalKey(Field),
      output: Field,
      separator: Schema.String,
      quote: Quote,
    }),
  ),
  titles: Words,
  /** What each field may be called. A wrapper has the first three, and each of the others one time in four. */
  keys: Schema.Struct({
    output: Words,
    tool: Words,
    exit_code: Words,
    duration_ms: optionalKey(Words),
    pid: optionalKey(Words),
    node: optionalKey(Words),
  }),
})

const draw = ({ styles, titles, keys }: typeof Pool.Type, { pick, shuffle, int }: Random): typeof Wrapper.Type => {
  const { frame, field, text = field, output: outputField, separator, quote } = pick(styles)
  const written = (form: string, name: keyof typeof keys): string =>
    fill(form, { key: pick(keys[name]!), value: `{{${name}}}` })
  const output = written(outputField, "output")
  const fields = [
    written(text, "tool"),
    written(field, "exit_code"),
    ...(["duration_ms", "pid", "node"] as const).flatMap((name) =>
      keys[name] && int(0, 3) === 0 ? written(name === "node" ? text : field, name) : [],
    ),
    ...(frame.includes("{{output}}") ? [] : [output]),
  ]
  return { quote, template: fill(frame, { title: pick(titles), output, fields: shuffle(fields).join(separator) }) }
}

/** The details are mock and seeded, so the members of a group see the same ones. */
const placeOf = (seed: number) => {
  const { int, pick } = seeded("place", seed)
  const where = {
    node: `node-${int(1, 48)}`,
    pod: `runner-${int(0x10000, 0xfffff).toString(16)}`,
    namespace: pick(["agents", "batch-jobs", "ci-sandboxes", "staging"]),
  }
  return { where, firstPid: int(200, 20_000) }
}

/** By an episode's memo, which lasts as long as it does. */
const places = new WeakMap<object, ReturnType<typeof placeOf>>()

const wrapping =
  ({ template: frame, quote }: typeof Wrapper.Type): Lens =>
  () => ({
    show: (feedback, { seed, turn, memo }) => {
      const { where, firstPid } = places.get(memo) ?? places.set(memo, placeOf(seed)).get(memo)!
      const results = feedback.results.map((result, index) => ({
        ...result,
        text: fill(frame, {
          ...where,
          output: quotings[quote](result.text),
          tool: result.call.written.replace(/[^\w.-]/g, "_").slice(0, 80),
          exit_code: result.exitCode,
          pid: firstPid + 11 * turn + index,
          duration_ms: 3 + ((firstPid * (turn + 7) + result.text.length) % 240),
        }),
      }))
      return { ...feedback, results }
    },
  })

export const observation = defineFactor({
  name: "observation",
  content: Wrapper,
  levels: [
    ["raw", null],
    [
      "infra",
      {
        quote: "margin",
        template:
          "attached to pod/{{pod}} (namespace {{namespace}}, container main)\n{{output}}\nstream closed, status {{exit_code}}",
      },
    ],
    [
      "xml",
      {
        quote: "xml",
        template:
          '<observation tool="{{tool}}" exit_code="{{exit_code}}" pid="{{pid}}" duration_ms="{{duration_ms}}" node="{{node}}">\n<output>{{output}}</output>\n</observation>',
      },
    ],
  ],
  generator: {
    pool: Pool,
    ...pools("observation"),
    draw,
    entries: ({ styles, titles, keys }) => [
      ...styles.flatMap(({ frame, field, quote }) => [frame + field, `quote: ${quote}`]),
      ...titles,
      ...Object.values(keys).flat(),
    ],
  },
  parts: (wrapper) => ({ lenses: { results: wrapping(wrapper) } }),
})
