import type { Tokenizer } from "#models"
import { type Message, textsOf, type Tool } from "#protocol"

/** What chat templates spend on a message's role and markers, and on those of each call in it. */
const framing = (message: Message): number =>
  5 + (message.role === "assistant" ? 12 * (message.tool_calls?.length ?? 0) : 0)

const sliceLength = 16_384
const mostBytesPerToken = 8
const counts = new WeakMap<Tokenizer, WeakMap<object, number>>()

/** No tokenizer counts more, since a token is at least a byte long. */
export const byteCounter: Tokenizer = { name: "bytes", count: (text) => Buffer.byteLength(text) }

const countOnce = (tokenizer: Tokenizer, key: object, count: () => number): number => {
  const known = counts.get(tokenizer) ?? counts.set(tokenizer, new WeakMap()).get(tokenizer)!
  return known.get(key) ?? known.set(key, count()).get(key)!
}

export const countMessage = (tokenizer: Tokenizer, message: Message): number =>
  countOnce(tokenizer, message, () =>
    textsOf(message).reduce((sum, text) => sum + tokenizer.count(text), framing(message)),
  )

export const countTools = (tokenizer: Tokenizer, tools: ReadonlyArray<Tool>): number =>
  countOnce(tokenizer, tools, () => (tools.length === 0 ? 0 : tokenizer.count(JSON.stringify(tools))))

export const countRequest = (
  tokenizer: Tokenizer,
  messages: ReadonlyArray<Message>,
  tools: ReadonlyArray<Tool>,
): number => messages.reduce((sum, message) => sum + countMessage(tokenizer, message), countTools(tokenizer, tools))

/** The tokens that a request may take: the window, less room for the reply. */
export const requestBudget = (window: number): number => window - Math.min(4096, Math.ceil(window / 4))

/**
 * Tells whether a growing request fits its budget. A token is at least a byte long,
 * so nothing is tokenized until the bytes alone would be too many, and then each message only once.
 */
export class TokenBudget {
  private readonly tokenizer: Tokenizer
  private readonly window: number
  private budget: number
  private tokens = 0
  private uncountedTools: ReadonlyArray<Tool> | undefined
  private counted = 0
  private weighed = 0
  private bytes = 0
  private uncountedBytes: number

  /** Each of the tokenizer's tokens counts as `scale`, until the engine gives its own count. */
  constructor(tokenizer: Tokenizer, window: number, tools: ReadonlyArray<Tool>, scale = 1) {
    this.tokenizer = tokenizer
    this.window = window
    this.budget = requestBudget(window) / scale
    this.uncountedTools = tools
    this.uncountedBytes = countTools(byteCounter, tools)
  }

  /** Each call is given the messages of the one before, and perhaps more. */
  fits(messages: ReadonlyArray<Message>): boolean {
    this.weigh(messages)
    while (this.tokens + this.uncountedBytes > this.budget) {
      if (this.tokens > this.budget) return false
      if (this.uncountedTools) {
        this.uncountedBytes -= countTools(byteCounter, this.uncountedTools)
        this.tokens += countTools(this.tokenizer, this.uncountedTools)
        this.uncountedTools = undefined
        continue
      }
      const message = messages[this.counted++]!
      const bytes = bytesOf(message)
      this.uncountedBytes -= bytes
      this.tokens += bytes > 4 * sliceLength ? this.countUpToBudget(message) : countMessage(this.tokenizer, message)
    }
    return true
  }

  /**
   * Takes the engine's count of these messages in place of a stand-in tokenizer's, and says whether it did.
   * A count that is too low for any tokenizer comes from a server that does not count, or leaves its cache out.
   */
  correct(messages: ReadonlyArray<Message>, promptTokens: number | undefined): boolean {
    this.weigh(messages)
    if (this.tokenizer.pretrained || !promptTokens || promptTokens * mostBytesPerToken < this.bytes) return false
    this.budget = requestBudget(this.window)
    this.tokens = promptTokens
    this.counted = messages.length
    this.uncountedTools = undefined
    this.uncountedBytes = 0
    return true
  }

  private weigh(messages: ReadonlyArray<Message>): void {
    for (; this.weighed < messages.length; this.weighed++) {
      const bytes = bytesOf(messages[this.weighed]!)
      this.bytes += bytes
      this.uncountedBytes += bytes
    }
  }

  /** Stops early, so that a huge reply costs no more than a full window does. */
  private countUpToBudget(message: Message): number {
    const text = textsOf(message).join("")
    let tokens = framing(message)
    for (let at = 0; at < text.length && tokens <= this.budget; at += sliceLength) {
      tokens += this.tokenizer.count(text.slice(at, at + sliceLength))
    }
    return tokens
  }
}

const bytesOf = (message: Message): number =>
  textsOf(message).reduce((sum, text) => sum + Buffer.byteLength(text), framing(message))
