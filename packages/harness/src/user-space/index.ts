export type * from "./factor-module.ts"
export { spaceJsonSchema } from "./json-schema.ts"
export { extendCatalog, harnessFile } from "./levels.ts"
export * from "./open.ts"
