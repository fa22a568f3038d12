/** A policy's side of token ids. It has a tokenizer of its own, so it shares no code with the server's. */
import { Tokenizer } from "@huggingface/tokenizers"
import * as fs from "node:fs"
import { join } from "node:path"
import { isDeepStrictEqual } from "node:util"
import { packageFile } from "#protocol"

export const tokenizerFolder = packageFile(".toolchain/models/granite-4.0-350m-tokenizer")

export const openIds = () => {
  const read = (name) => JSON.parse(fs.readFileSync(join(tokenizerFolder, name), "utf8"))
  const tokenizer = new Tokenizer(read("tokenizer.json"), read("tokenizer_config.json"))
  const encode = (text) => tokenizer.encode(text, { add_special_tokens: false }).ids
  const decode = (ids) => tokenizer.decode(ids, { clean_up_tokenization_spaces: false })
  let firstPrompt

  return {
    /** The reply as Granite writes it. With no command it is the final one. */
    sample: (command) => {
      const call = JSON.stringify({ name: "bash", arguments: { command } })
      return encode(`${command ? `<tool_call>\n${call}\n</tool_call>` : "Done."}<|end_of_text|>`)
    },
    /** `before` is the last prompt and its completion. Every episode has the same first prompt. */
    isRight: ({ prompt_ids, messages }, before) => {
      const { content } = messages.at(-1)
      if (before) {
        const turn = `<|start_of_role|>user<|end_of_role|>\n<tool_response>\n${content}\n</tool_response><|end_of_text|>`
        const added = encode(`\n${turn}\n<|start_of_role|>assistant<|end_of_role|>`)
        return isDeepStrictEqual(prompt_ids, [...before, ...added])
      }
      if (!firstPrompt && decode(prompt_ids).includes(content)) firstPrompt = encode(decode(prompt_ids))
      return isDeepStrictEqual(prompt_ids, firstPrompt)
    },
  }
}
