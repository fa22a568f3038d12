/** The little of the Kubernetes API that the backend needs: objects, watches and exec, in one namespace. */
import { once } from "node:events"
import * as http from "node:http"
import * as https from "node:https"
import { createInterface } from "node:readline"
import { PassThrough, type Readable, Writable } from "node:stream"
import { text } from "node:stream/consumers"
import { setTimeout as sleep } from "node:timers/promises"
import { WebSocket } from "ws"
import type { Access } from "./access.ts"

const GROUPS = { pods: "api/v1", jobs: "apis/batch/v1", networkpolicies: "apis/networking.k8s.io/v1" }
type Kind = keyof typeof GROUPS
type Method = "GET" | "POST" | "PATCH" | "DELETE"

export class ApiError extends Error {
  readonly statusCode: number

  constructor(statusCode: number, message: string) {
    super(message)
    this.statusCode = statusCode
  }
}

/** How a process's stream ended. With no exit code, the process never ran or the connection was cut. */
export interface Ending {
  readonly exitCode?: number
  readonly message: string
}

export interface Process {
  readonly input: Writable
  /** Standard output and error. Destroying it hangs up. */
  readonly output: Readable
  /** Settles before `output` ends. */
  readonly ended: Promise<Ending>
}

interface Status {
  readonly status?: string
  readonly message?: string
  readonly details?: { readonly causes?: ReadonlyArray<{ readonly reason?: string; readonly message?: string }> }
}

const PATIENCE_MS = 60_000
const RETRY_AFTER_MS = [250, 1000, 4000]
const PASSING = [429, 500, 502, 503, 504]
/** Load balancers in front of an API server drop a quiet connection after a minute. */
const PING_EVERY_MS = 20_000
const CHANNEL = { stdin: 0, status: 3, close: 255 }
const MAX_MESSAGE_BYTES = 2 ** 18

const errorOf = async (response: http.IncomingMessage): Promise<ApiError> => {
  const body = await text(response)
  const isJson = response.headers["content-type"]?.includes("json")
  const message = isJson ? (JSON.parse(body) as Status).message : body.slice(0, 500)
  return new ApiError(response.statusCode ?? 0, message || `status ${response.statusCode}`)
}

const retrying = async <A>(action: () => Promise<A>): Promise<A> => {
  for (const delay of RETRY_AFTER_MS) {
    try {
      return await action()
    } catch (error) {
      const { code } = error as NodeJS.ErrnoException
      if (error instanceof ApiError ? !PASSING.includes(error.statusCode) : code !== "ECONNRESET") throw error
      await sleep(delay)
    }
  }
  return action()
}

const endingOf = ({ status, message = "", details }: Status): Ending => {
  const code = status === "Success" ? "0" : details?.causes?.find(({ reason }) => reason === "ExitCode")?.message
  return code === undefined ? { message } : { exitCode: Number(code), message }
}

/** Each message starts with the number of its channel. */
const processOn = (socket: WebSocket): Process => {
  const send = (channel: number, bytes: Uint8Array, done?: (error?: Error) => void): void =>
    socket.send(Buffer.concat([Uint8Array.of(channel), bytes]), done)
  // A write that fails is dropped, so that the reader learns of the end from `ended` first.
  const input = new Writable({
    write(chunk: Buffer, _, done) {
      for (let at = 0; at < chunk.length; at += MAX_MESSAGE_BYTES) {
        const isLast = at + MAX_MESSAGE_BYTES >= chunk.length
        send(CHANNEL.stdin, chunk.subarray(at, at + MAX_MESSAGE_BYTES), isLast ? () => done() : undefined)
      }
      if (chunk.length === 0) done()
    },
    final: (done) => send(CHANNEL.close, Uint8Array.of(CHANNEL.stdin), () => done()),
  })
  const output = new PassThrough()
  const pings = setInterval(() => socket.readyState === socket.OPEN && socket.ping(), PING_EVERY_MS).unref()
  const ended = new Promise<Ending>((resolve) => {
    const end = (ending: Ending): void => {
      clearInterval(pings)
      resolve(ending)
      setImmediate(() => output.end())
    }
    socket.on("message", (data: Buffer) => {
      if (data.length <= 1 || !output.writable) return
      if (data[0] === CHANNEL.status) end(endingOf(JSON.parse(data.subarray(1).toString()) as Status))
      else if (!output.write(data.subarray(1))) socket.pause()
    })
    socket.on("error", ({ message }) => end({ message })).on("close", () => end({ message: "the connection was cut" }))
  })
  output.on("drain", () => socket.resume()).on("close", () => socket.terminate())
  return { input, output, ended }
}

export class Api {
  readonly namespace: string
  readonly #access: Access

  constructor(access: Access, namespace: string = access.namespace) {
    this.#access = access
    this.namespace = namespace
  }

  /** `rest` is what follows the kind in the path. */
  call<A>(method: Method, kind: Kind, rest = "", body?: object): Promise<A> {
    return this.callAt(method, this.#path(kind, rest), body)
  }

  /** For what lies in no namespace. */
  callAt<A>(method: Method, path: string, body?: object): Promise<A> {
    return retrying(async () => JSON.parse(await text(await this.#request(method, path, body))) as A)
  }

  /** The states of one object after a version of it, for a few seconds. */
  async *watch<A>(kind: Kind, name: string, version: string): AsyncGenerator<A> {
    const query = `?watch=1&timeoutSeconds=10&resourceVersion=${version}&fieldSelector=metadata.name%3D${name}`
    const response = await retrying(() => this.#request("GET", this.#path(kind, query)))
    try {
      for await (const line of createInterface({ input: response })) {
        const { type, object } = JSON.parse(line) as { type: string; object: A }
        if (type === "ERROR" || type === "DELETED") return
        yield object
      }
    } finally {
      response.destroy()
    }
  }

  exec(pod: string, container: string, command: ReadonlyArray<string>): Promise<Process> {
    return retrying(() => this.#exec(pod, container, command))
  }

  async #exec(pod: string, container: string, command: ReadonlyArray<string>): Promise<Process> {
    const query = new URLSearchParams({ container, stdin: "1", stdout: "1", stderr: "1" })
    for (const word of command) query.append("command", word)
    const options = { ...(await this.#options()), handshakeTimeout: PATIENCE_MS, perMessageDeflate: false }
    const path = this.#path("pods", `/${pod}/exec?${query.toString()}`)
    const socket = new WebSocket(`${this.#access.server}/${path}`, "v5.channel.k8s.io", options)
    const process = processOn(socket)
    socket.on("unexpected-response", (request, response) => {
      const refuse = (error: Error): void => void request.destroy(void socket.emit("error", error))
      errorOf(response).then(refuse, refuse)
    })
    await once(socket, "open")
    return process
  }

  #path(kind: Kind, rest: string): string {
    return `${GROUPS[kind]}/namespaces/${encodeURIComponent(this.namespace)}/${kind}${rest}`
  }

  async #options() {
    const { token, cert, key } = await this.#access.credentials()
    return { ...this.#access.tls, cert, key, headers: token ? { authorization: `Bearer ${token}` } : {} }
  }

  async #request(method: Method, path: string, body?: object): Promise<http.IncomingMessage> {
    const [url, options] = [`${this.#access.server}/${path}`, await this.#options()]
    const type = method === "PATCH" ? "application/strategic-merge-patch+json" : "application/json"
    const headers = { ...options.headers, "content-type": type }
    const signal = AbortSignal.timeout(PATIENCE_MS)
    const request = (url.startsWith("https:") ? https : http).request(url, { ...options, method, headers, signal })
    request.on("error", () => {}).end(body && JSON.stringify(body))
    const [response] = (await once(request, "response")) as [http.IncomingMessage]
    if ((response.statusCode ?? 0) >= 300) throw await errorOf(response)
    return response
  }
}
