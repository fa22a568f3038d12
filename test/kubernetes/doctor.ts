/** `tackroom doctor`, as the cluster's administrator and as users with fewer rights. */
import { readFileSync, writeFileSync } from "node:fs"
import { describe, expect, test } from "vitest"
import { packageFile } from "#protocol"
import { findings } from "../../packages/cli/test/doctor-run.ts"
import { TEST_IMAGE } from "../images.ts"
import { eventually, kubectl, newNamespace, objects, run } from "./cluster.ts"

const examine = (namespace, KUBECONFIG = process.env.KUBECONFIG, ...more) =>
  findings({ env: { KUBECONFIG }, flags: ["--backend", "kubernetes", "--kubernetes-namespace", namespace, ...more] })

const configWith = (name, old, text) => {
  const path = `${process.env.KUBECONFIG}-${name}`
  writeFileSync(path, readFileSync(process.env.KUBECONFIG, "utf8").replace(old, text))
  return path
}
const withToken = (name, token) => configWith(name, /token: "\w+"/, `token: "${token}"`)

describe.concurrent("doctor", () => {
  test("names the rights that a user lacks, finds the chart's role enough, and makes nothing", async () => {
    const [servers, sandboxes] = [await newNamespace("doctor"), await newNamespace("doctor-sandboxes")]
    await kubectl(servers, "create", "serviceaccount", "doctor")
    const config = withToken("account", await kubectl(servers, "create", "token", "doctor"))
    expect((await examine(sandboxes, config))["kubernetes rights"]).toMatch(
      /^unavailable: .*may not create pods, .*get pods\/exec, .*create networkpolicies. Have a Role/,
    )

    const values = "image=none,tokenSecret=none,sandboxes.createNamespace=false"
    const flags = ["--namespace", servers, "--set", values, "--show-only", "templates/sandboxes.yaml"]
    writeFileSync(
      `${config}.yaml`,
      await run("helm", "template", "doctor", packageFile("infra/helm/tackroom"), ...flags),
    )
    await kubectl(sandboxes, "apply", "-f", `${config}.yaml`)
    const found = await examine(sandboxes, config)
    for (const subject of ["cluster", "rights", "namespace"]) expect(found[`kubernetes ${subject}`]).toMatch(/^ok/)
    expect(await objects(sandboxes, "pods,jobs")).toEqual([])
  })

  test("names a missing namespace, and one whose standard is too strict", async () => {
    expect((await examine("absent"))["kubernetes namespace"]).toMatch(/^unavailable.*kubectl create namespace absent/)
    const found = await examine(await newNamespace("strict", "restricted"))
    expect(found["kubernetes namespace"]).toMatch(/^unavailable.*violates PodSecurity.*enforce=baseline/)
  })

  test("tells a cluster that is away from one that refuses the credentials", async () => {
    const away = configWith("away", /https:[^"]+/, "$&:1")
    expect((await examine("default", away))["kubernetes cluster"]).toMatch(/^unavailable.*ECONNREFUSED.*use-context/)
    const stale = withToken("stale", "expired")
    expect((await examine("default", stale))["kubernetes cluster"]).toMatch(/^unavailable.*Unauthorized. Log in/)
  })

  test("with --check finds that the cluster enforces no network policy, and leaves no pod", async () => {
    const namespace = await newNamespace("checked")
    const found = await examine(namespace, undefined, "--check", "--default-image", TEST_IMAGE)
    expect(found.kubernetes).toMatch(/^unavailable: The cluster does not enforce network policies.*Calico/)
    await eventually(async () => expect(await objects(namespace, "pods,jobs")).toEqual([]))
  })
})
