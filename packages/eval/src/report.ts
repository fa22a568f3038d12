/** Reports from stored runs alone: on one policy, or on several side by side. */
export { analyse, readAnalysis } from "./report/compare.ts"
export * from "./report/model.ts"
export { makeReport, readReport } from "./report/one-policy.ts"
