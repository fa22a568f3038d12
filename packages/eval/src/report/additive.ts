/** Reward as a task's part plus a harness's part, by least squares, in a table that may have holes. */
import { type Range, total } from "../statistics.ts"
import { type Columns, columnsOf, type Row } from "./rows.ts"

export interface AdditiveFit {
  /** Each row's mean over all the tasks, also those that it lacks. */
  readonly means: ReadonlyArray<number>
  /** The values' sum of squares in four parts, each after those before it. */
  readonly squares: Readonly<Record<"mean" | "tasks" | "rows" | "residual", number>>
  readonly degrees: Readonly<Record<"tasks" | "rows" | "residual", number>>
}

/** The most passes of the fit. A complete table converges in one. */
const maxPasses = 200

const dot = (one: Float64Array, other: Float64Array): number => one.reduce((sum, x, at) => sum + x * other[at]!, 0)

export const fitAdditive = (columns: Columns, rows: number): AdditiveFit => {
  const sizes = new Float64Array(rows)
  for (const points of columns) for (const { row } of points) sizes[row]!++
  /** What is left of `scale` times the values, once the rows' parts and then each task's mean are taken off. */
  const residual = (parts: Float64Array, scale = 1): { sums: Float64Array; squares: number; taskMean: number } => {
    const sums = new Float64Array(rows)
    let [squares, taskMean] = [0, 0]
    for (const points of columns) {
      let taskPart = 0
      for (const { row, value } of points) taskPart += scale * value - parts[row]!
      taskPart /= points.length
      taskMean += taskPart / columns.length
      for (const { row, value } of points) {
        const error = scale * value - parts[row]! - taskPart
        sums[row]! += error
        squares += error * error
      }
    }
    return { sums, squares, taskMean }
  }
  // Conjugate gradients. Taking each row's mean error off in turn needs hundreds of passes in the sparse table of a budget.
  let parts = new Float64Array(rows)
  const withinTasks = residual(parts)
  let [sums, direction, lastSize] = [withinTasks.sums, parts, Infinity]
  // A step on rounding errors alone could go anywhere, so the fit stops well above them.
  const tolerance = 1e-10 * columns.flat().reduce((most, { value }) => Math.max(most, Math.abs(value)), 0)
  for (let pass = 0; pass < maxPasses; pass++) {
    const meanErrors = sums.map((sum, row) => sum / (sizes[row] || 1))
    if (meanErrors.every((error) => Math.abs(error) <= tolerance)) break
    const size = dot(sums, meanErrors)
    direction = direction.map((last, row) => meanErrors[row]! + (size / lastSize) * last)
    const change = residual(direction, 0)
    const step = size / change.squares
    parts = parts.map((part, row) => part + step * direction[row]!)
    sums = sums.map((sum, row) => sum + step * change.sums[row]!)
    lastSize = size
  }
  const left = residual(parts)
  const cells = total(columns, ({ length }) => length)
  const powers = (power: number): number => total(columns, (points) => total(points, ({ value }) => value ** power))
  const mean = powers(1) ** 2 / (cells || 1)
  const filled = sizes.filter(Boolean).length
  return {
    means: Array.from(parts, (part) => part + left.taskMean),
    squares: {
      mean,
      tasks: Math.max(0, powers(2) - mean - withinTasks.squares),
      rows: Math.max(0, withinTasks.squares - left.squares),
      residual: left.squares,
    },
    degrees: {
      tasks: columns.length - 1,
      rows: filled - 1,
      residual: cells === 0 ? 0 : Math.max(0, cells - columns.length - filled + 1),
    },
  }
}

/** The variance between repeats of one task under one harness. */
export interface Noise {
  readonly variance: number
  /** If not, `variance` is the most that it can be: all that task and harness leave unexplained. */
  readonly repeated: boolean
}

export const noiseOf = (rows: ReadonlyArray<Row>, [least, greatest]: Range): Noise => {
  const cells = rows.flatMap((row) => [...row.cells.values()].filter(({ graded }) => graded > 1))
  if (cells.length > 0) {
    const squares = total(cells, ({ squares, sum, graded }) => squares - sum ** 2 / graded)
    return { variance: Math.max(0, squares) / total(cells, ({ graded }) => graded - 1), repeated: true }
  }
  const { squares, degrees } = fitAdditive(columnsOf(rows), rows.length)
  const variance = degrees.residual > 0 ? squares.residual / degrees.residual : (greatest - least) ** 2 / 4
  return { variance, repeated: false }
}
