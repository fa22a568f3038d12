import { uniformFloat64 } from "pure-rand/distribution/uniformFloat64"
import { uniformInt } from "pure-rand/distribution/uniformInt"
import { xoroshiro128plusFromState } from "pure-rand/generator/xoroshiro128plus"
import { hash } from "node:crypto"

export interface Random {
  /** In [0, 1). */
  readonly float: () => number
  /** Both ends included. */
  readonly int: (low: number, high: number) => number
  readonly pick: <A>(items: ReadonlyArray<A>) => A
  readonly shuffle: <A>(items: ReadonlyArray<A>) => Array<A>
}

/** A stream that follows from its labels alone. They are hashed, so near seeds give unrelated streams. */
export const seeded = (...labels: ReadonlyArray<string | number>): Random => {
  const digest = hash("sha256", JSON.stringify(labels), "buffer")
  const generator = xoroshiro128plusFromState([0, 4, 8, 12].map((offset) => digest.readInt32LE(offset)))
  const int = (low: number, high: number): number => uniformInt(generator, low, high)
  return {
    float: () => uniformFloat64(generator),
    int,
    pick: (items) => items[int(0, items.length - 1)]!,
    shuffle: (items) => {
      const shuffled = [...items]
      for (let last = shuffled.length - 1; last > 0; last--) {
        const other = int(0, last)
        ;[shuffled[last], shuffled[other]] = [shuffled[other]!, shuffled[last]!]
      }
      return shuffled
    },
  }
}

/** Uniform if all weights are 0. */
export const pickByWeight = <A>(items: ReadonlyArray<A>, weightOf: (item: A) => number, random: Random): A => {
  const weights = items.map((item) => weightOf(item))
  let left = random.float() * weights.reduce((sum, weight) => sum + weight, 0)
  return items.find((_, at) => (left -= weights[at]!) < 0) ?? random.pick(items)
}
