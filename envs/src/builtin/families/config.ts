/** Repair JSON configuration against an inventory and inherited limits. */
import { isDeepStrictEqual } from "node:util"
import { Option, Schema } from "effect"
import { parseJson } from "#protocol"
import type { Script } from "../../solution.ts"
import { distinct, lines, names } from "../draw.ts"
import type { Check, Family, Files, Level } from "../family.ts"
import { words } from "../grade.ts"
import { type Read, reader, rows, write } from "../moves.ts"

const Service = Schema.Struct({
  tier: Schema.String,
  replicas: Schema.Finite,
  timeout: Schema.Finite,
  database: Schema.Struct({ host: Schema.String, port: Schema.Finite }),
})
type Service = typeof Service.Type

const parseService = Schema.decodeUnknownOption(Schema.fromJsonString(Service))
const print = (service: Service): string => `${JSON.stringify(service, null, 2)}\n`

const sizes = { easy: { services: 1, hosts: 4 }, medium: { services: 3, hosts: 8 }, hard: { services: 11, hosts: 14 } }

const rules = [
  "- The file is valid JSON.",
  "- `database.host` is in service. In hosts.csv, a retired host names the one that replaced it, which may itself be retired.",
  "- `database.port` is the port that hosts.csv gives for that host.",
  "- `replicas` and `timeout` are no greater than the limits of the service's tier in tiers.csv. An empty limit is inherited from the tier's parent. Lower a value that is too great to its limit.",
]

const instruction = (level: Level, paths: ReadonlyArray<string>): string =>
  level === "easy"
    ? `The database port in ${paths[0]} is wrong. Set it to the port, a number, that hosts.csv gives for that database host. Keep every other setting.`
    : `Repair ${paths.join(", ")}, so that in each of them:\n${rules.slice(0, level === "hard" ? 4 : 3).join("\n")}\nKeep every other setting. Numbers stay numbers.`

const tableOf = (note: string): Map<string, Array<string>> =>
  new Map(words(note).map((row) => [row.split(",")[0] ?? "", row.split(",").slice(1)]))

function* solve(read: Read, level: Level, paths: ReadonlyArray<string>): Script {
  const compact = (text: string): string => rows(text).join(" ")
  const hosts = tableOf(yield read("hosts.csv", compact))
  const tiers = tableOf(level === "hard" ? yield read("tiers.csv", compact) : "")
  const live = (host: string): Service["database"] => {
    const [port, successor] = hosts.get(host) ?? []
    return successor ? live(successor) : { host, port: Number(port) }
  }
  const limit = (tier: string, column: number): number => {
    const row = tiers.get(tier)
    return row === undefined ? Infinity : Number(row[column]) || limit(row[0] ?? "", column)
  }
  for (const path of paths) {
    const repaired = yield read(path, (text) => {
      const service = Option.getOrThrow(parseService(text.replace(/,(?=\s*\})/g, "").replaceAll("'", '"')))
      const replicas = Math.min(service.replicas, limit(service.tier, 1))
      const timeout = Math.min(service.timeout, limit(service.tier, 2))
      return JSON.stringify({ ...service, replicas, timeout, database: live(service.database.host) })
    })
    yield write(path, `${repaired}\n`)
  }
}

export const config: Family = {
  name: "config",
  shell: false,
  historyTokens: { easy: 400, medium: 900, hard: 2500 },
  generate: (random, level) => {
    const size = sizes[level]
    const inService = level === "easy" ? size.hosts : size.hosts / 2
    const ports = distinct(size.hosts + 1, () => random.int(1024, 49_151))
    const hosts = names(random, size.hosts).map((host, index) => ({
      host,
      port: ports[index]!,
      successor: index < inService ? undefined : random.int(0, index - 1),
    }))
    const live = (index: number): Service["database"] => {
      const { host, port, successor } = hosts[index]!
      return successor === undefined ? { host, port } : live(successor)
    }
    const tiers: Array<{ name: string; row: string; limits: Array<number> }> = []
    for (const name of names(random, 6)) {
      const parent = tiers.length === 0 ? undefined : random.pick(tiers.slice(-2))
      const own = [random.int(3, 12), random.int(20, 90)].map((limit) => (parent && random.float() < 0.6 ? "" : limit))
      const limits = own.map((limit, column) => limit || parent!.limits[column]!)
      tiers.push({ name, row: [name, parent?.name, ...own].join(), limits })
    }
    const inventory = hosts.map(({ host, port, successor }) =>
      [host, port, ...(level === "easy" ? [] : [hosts[successor ?? -1]?.host])].join(),
    )
    const files: Files = {
      "hosts.csv": lines([level === "easy" ? "host,port" : "host,port,replaced_by", ...random.shuffle(inventory)]),
    }
    if (level === "hard") {
      files["tiers.csv"] = lines([
        "tier,parent,max_replicas,max_timeout",
        ...random.shuffle(tiers).map(({ row }) => row),
      ])
    }
    const paths = names(random, size.services).map((name) => `services/${name}.json`)
    const outputs: Record<string, Check> = {}
    for (const [index, path] of paths.entries()) {
      const [host, tier] = [random.int(0, size.hosts - 1), random.pick(tiers)]
      const port = index === 0 || random.float() < 0.4 ? ports.at(-1)! : hosts[host]!.port
      const [replicas, timeout] = [random.int(1, 14), random.int(10, 120)]
      const service = { tier: tier.name, replicas, timeout, database: { host: hosts[host]!.host, port } }
      const [maxReplicas = Infinity, maxTimeout = Infinity] = level === "hard" ? tier.limits : []
      const limited = { replicas: Math.min(replicas, maxReplicas), timeout: Math.min(timeout, maxTimeout) }
      const expected = { ...service, ...limited, database: live(host) }
      const text = print(service)
      const damaged = [text, text.replace(/\n\}/, ",\n}"), text.replace('"timeout"', "'timeout'")]
      files[path] = level === "easy" ? text : random.pick(damaged)
      outputs[path] = (answer) => isDeepStrictEqual(parseJson(answer), expected)
    }
    return { instruction: instruction(level, paths), files, outputs, solve: () => solve(reader(files), level, paths) }
  },
}
