/**
 * OpenEnv's JSON-RPC, as far as its MCP client needs it to connect. An action here is a model's whole reply, so there
 * are no tools to call, and a session holds nothing until its socket opens.
 */
import { Predicate } from "effect"
import { randomUUID } from "node:crypto"

export const rpcFailure = (id: unknown, code: number, message: string): object => ({
  jsonrpc: "2.0",
  id,
  error: { code, message },
})

export const answerRpc = (request: unknown): object => {
  if (!Predicate.isObject(request) || request.jsonrpc !== "2.0" || typeof request.method !== "string") {
    return rpcFailure(null, -32600, 'A request needs "jsonrpc": "2.0" and a "method".')
  }
  const { id = null, method, params } = request
  const success = (result: object) => ({ jsonrpc: "2.0", id, result })
  switch (method) {
    case "openenv/session/create":
      return success({ session_id: randomUUID() })
    case "openenv/session/close":
      return success({ session_id: Predicate.isObject(params) ? params.session_id : null, closed: true })
    case "tools/list":
      return success({ tools: [] })
    case "tools/call":
      return rpcFailure(id, -32602, "A harness's tools are called in a model's reply. Send that reply with step.")
    default:
      return rpcFailure(id, -32601, `There is no method ${method.slice(0, 200)}.`)
  }
}
