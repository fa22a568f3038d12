/** The flags of the kubernetes backend. */
import { resolve } from "node:path"
import { Option, Schema } from "effect"
import { Flag } from "effect/cli"
import { KUBERNETES_DEFAULTS, type KubernetesOptions, Placement } from "#sandbox"

export interface KubernetesFlags {
  readonly kubernetesNamespace?: string | undefined
  readonly kubernetesPool?: number | undefined
  readonly kubernetesLease?: number | undefined
  readonly kubernetesPlacement?: string | undefined
  readonly kubernetesVolume?: ReadonlyArray<string> | undefined
  readonly kubernetesOpenNetwork?: boolean | undefined
}

const PAIR = /^\s*([^=]*[^=\s])\s*=\s*(\S.*?)\s*$/
const LEAST_LEASE_S = 10
const STRICT = { onExcessProperty: "error" } as const
const PlacementText = Schema.fromJsonString(Placement)

const atLeast = (name: string, least: number, description: string): Flag.Flag<number> =>
  Flag.Int(name).pipe(
    Flag.withDescription(description),
    Flag.filter(
      (count) => count >= least,
      () => `a whole number from ${least} up`,
    ),
  )

export const kubernetesFlags = {
  kubernetesNamespace: Flag.String("kubernetes-namespace").pipe(
    Flag.withDescription("Where pods are made, if not in the kubeconfig's namespace"),
    Flag.optional,
    Flag.map(Option.getOrUndefined),
  ),
  kubernetesPool: atLeast("kubernetes-pool", 0, "Pods kept ready for each image that is in use").pipe(
    Flag.withDefault(KUBERNETES_DEFAULTS.poolSize),
  ),
  kubernetesLease: atLeast("kubernetes-lease", LEAST_LEASE_S, "Seconds that pods outlive a dead server").pipe(
    Flag.withDefault(KUBERNETES_DEFAULTS.leaseSeconds),
  ),
  kubernetesPlacement: Flag.String("kubernetes-placement").pipe(
    Flag.withDescription('Where pods run, as JSON, such as {"nodeSelector": {"pool": "sandboxes"}}'),
    Flag.filter(
      (text) => Option.isSome(Schema.decodeOption(PlacementText)(text, STRICT)),
      () => `a JSON object with any of these fields of a pod: ${Object.keys(Placement.fields).join(", ")}`,
    ),
    Flag.withDefault("{}"),
  ),
  kubernetesVolume: Flag.String("kubernetes-volume").pipe(
    Flag.withDescription("FOLDER=VOLUME: a claim, or a path on each node, that holds a folder which pods need"),
    Flag.filter(
      (pair) => PAIR.test(pair),
      () => "FOLDER=VOLUME, such as /cache=tackroom-drivers",
    ),
    Flag.atLeast(0),
  ),
  kubernetesOpenNetwork: Flag.Boolean("kubernetes-open-network").pipe(
    Flag.withDescription("Accept a cluster that enforces no network policy, where agents reach what any pod does"),
    Flag.withDefault(false),
  ),
}

export const kubernetesOptionsOf = (flags: KubernetesFlags): KubernetesOptions => ({
  namespace: flags.kubernetesNamespace,
  poolSize: flags.kubernetesPool,
  leaseSeconds: flags.kubernetesLease,
  placement: Schema.decodeSync(PlacementText)(flags.kubernetesPlacement ?? "{}"),
  volumes: flags.kubernetesVolume?.map((pair) => {
    const [, folder = "", volume = ""] = PAIR.exec(pair) ?? []
    return [resolve(folder), volume]
  }),
  openNetwork: flags.kubernetesOpenNetwork,
})
