import { availableParallelism } from "node:os"
import { join } from "node:path"
import { defineConfig } from "vitest/config"

const folders = "{harness-space/test,envs/test,packages/*/test,test}/**"
const packageTest = "test/package.full.test.ts"
const clusterTest = "test/kubernetes.full.test.ts"

const env = {
  // Tests use no Docker engine but the one that infra/with-docker starts.
  ...(!process.env.TACKROOM_TEST_ENGINE && { DOCKER_HOST: "unix:///nonexistent/docker.sock" }),
  // Python then compiles torch and the trainers once, not at each import.
  PYTHONDONTWRITEBYTECODE: "",
  PYTHONPYCACHEPREFIX: join(import.meta.dirname, ".toolchain/python-cache"),
  // Another file has the other core, and torch's threads spin while they wait for each other.
  OMP_NUM_THREADS: "1",
}

const project = (name: string, include: string, exclude: Array<string>, timeout: number) => ({
  test: { name, include: [include], exclude, env, testTimeout: timeout, hookTimeout: timeout },
})

export default defineConfig({
  test: {
    // Most tests wait for a sandbox or a server, so leaving a core free gains nothing.
    maxWorkers: availableParallelism(),
    projects: [
      project("quick", `${folders}/*.test.ts`, ["**/*.full.test.ts"], 120_000),
      project("full", `${folders}/*.full.test.ts`, [packageTest, clusterTest], 1_800_000),
      project("cluster", clusterTest, [], 1_800_000),
      project("package", packageTest, [], 900_000),
    ],
  },
})
