/**
 * The ids of words that were met before. A `Map` would do, but its scattered keys and values cost several misses of the
 * processor's cache for each word, which doubles the time of encoding.
 */
import { randomInt } from "node:crypto"
import type { Ids } from "../token-delta.ts"

const LONGEST = 256

/** Gives a function that appends a word's ids to a list. `size` is a power of two, from 128. A full cache starts anew. */
export const cached = (encode: (word: string) => Ids, size = 2 ** 19): ((word: string, ids: Array<number>) => void) => {
  /** Where each word's entry starts, by open addressing. 0 is a free slot. */
  const slots = new Int32Array(size)
  /** An entry is the word's length, its code units, the count of its ids, and those. */
  const cells = new Int32Array(4 * size)
  let [used, words] = [1, 0]
  // So that no text can be made whose words all collide.
  const seed = randomInt(2 ** 31)

  return (word, ids) => {
    const { length } = word
    if (length > LONGEST) return encode(word).forEach((id) => ids.push(id))
    if (2 * words >= size || used + length + 2 > cells.length) {
      slots.fill(0)
      ;[used, words] = [1, 0]
    }

    // The word is written as the next entry, which is kept only if no other equals it.
    let hash = seed
    cells[used] = length
    for (let at = 0; at < length; at++) {
      hash = Math.imul(hash ^ (cells[used + 1 + at] = word.charCodeAt(at)), 0x9e3779b1)
      hash ^= hash >>> 15
    }
    let slot = hash & (size - 1)
    for (let entry; (entry = slots[slot]!) !== 0; slot = (slot + 1) & (size - 1)) {
      let at = 0
      while (at <= length && cells[entry + at] === cells[used + at]) at++
      if (at <= length) continue
      for (let next = 1; next <= cells[entry + at]!; next++) ids.push(cells[entry + at + next]!)
      return
    }

    const fresh = encode(word)
    ids.push(...fresh)
    const count = used + 1 + length
    if (count + fresh.length >= cells.length) return
    cells[count] = fresh.length
    cells.set(fresh, count + 1)
    slots[slot] = used
    used = count + 1 + fresh.length
    words++
  }
}
