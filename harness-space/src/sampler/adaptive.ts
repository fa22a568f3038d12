/**
 * Spends groups where their rewards will differ, since a group with equal rewards has no advantage to learn from.
 * It predicts the two ways to waste a group apart. A mean reward would not do: a harness that a policy solves half the
 * time may give only groups that all fail and groups that all succeed.
 */
import { HashMap, Option } from "effect"
import type { Harness } from "#protocol"
import { pickByWeight } from "../random.ts"
import { type Candidates, type Choice, type Sampler, siblingsOf, type TaskChooser, taskRounds } from "./sampler.ts"

interface Belief {
  readonly mean: number
  readonly variance: number
}

/** A logistic regression that is fitted a group at a time. It has a belief about each term of the log-odds. */
type Regression = HashMap.HashMap<string, Belief>
/** A term's name, and its variance before anything is known of it. */
type Term = readonly [name: string, prior: number]

export interface AdaptiveState {
  /** That a group's rewards are equal and low. */
  readonly tooHard: Regression
  /** That they are equal and high, if they are not equal and low. */
  readonly tooEasy: Regression
  /** Choices that a whole group failed, oldest first. */
  readonly failed: ReadonlyArray<Choice>
  /** Retries go on while it is above 0. It falls when they are wasted more often than fresh tickets. */
  readonly retryCredit: number
  /** The recent share of fresh tickets whose rewards differed. */
  readonly signal: number
}

/** The share of tickets drawn uniformly, so that no harness or task is ever dropped and forgetting is noticed. */
const coverageFloor = 0.1
/** A choice's weight is its chance of a signal to this power. */
const greed = 8
const priors = { all: 2, levels: 6, harness: 0.3, trait: 1, task: 4 }
/** The share of its first variance that a term regains with each group, as the policy moves. */
const drift = 0.004
/** How many other tasks the one whose turn it is must stand comparison with. */
const rivals = 16
const retryShare = 0.125
const longestRetryQueue = 64
const siblings = 3
const fullCredit = 1
/** So that retries are tried again now and then. */
const creditPerGroup = 0.002
/** It takes a waste to be rare, so that what has not been tried is. */
const untaught: Regression = HashMap.make(["all", { mean: -2, variance: priors.all }])

const harnessTerms = ({ id, levels }: Harness): Array<Term> => [
  ["all", priors.all],
  [`harness ${id}`, priors.harness],
  ...Object.entries(levels).map(([factor, level], _, all): Term => [`${factor}=${level}`, priors.levels / all.length]),
]

const beliefIn = (regression: Regression, [name, prior]: Term): Belief =>
  Option.getOrElse(HashMap.get(regression, name), () => ({ mean: 0, variance: prior }))

const plus = (a: Belief, b: Belief): Belief => ({ mean: a.mean + b.mean, variance: a.variance + b.variance })
const sumOf = (regression: Regression, terms: ReadonlyArray<Term>): Belief =>
  terms.map((term) => beliefIn(regression, term)).reduce(plus)

/** Doubt about the log-odds draws a chance toward a half, by MacKay's approximation. */
const dampingOf = ({ variance }: Belief): number => 1 / Math.sqrt(1 + (Math.PI * variance) / 8)
const chanceOf = (logOdds: Belief): number => 1 / (1 + Math.exp(-logOdds.mean * dampingOf(logOdds)))

/** Assumed density filtering: each term takes a part of the surprise, in proportion to its variance. */
const observe = (regression: Regression, terms: ReadonlyArray<Term>, happened: boolean): Regression => {
  const logOdds = sumOf(regression, terms)
  const [chance, damping] = [chanceOf(logOdds), dampingOf(logOdds)]
  return terms.reduce((updated, term) => {
    const [{ mean, variance }, [name, prior]] = [beliefIn(regression, term), term]
    return HashMap.set(updated, name, {
      mean: mean + variance * damping * (Number(happened) - chance),
      variance: Math.min(prior, variance - (variance * damping) ** 2 * chance * (1 - chance) + drift * prior),
    })
  }, regression)
}

export const adaptive = (candidates: Candidates): Sampler<AdaptiveState> => {
  const round = taskRounds(candidates)
  const retriesIn = (groups: number): number => Math.round(groups * retryShare) || Number(groups > 1)
  const taskTerms = (task: string): Array<Term> => [
    [`task ${task}`, priors.task],
    ...(candidates.traitsOf?.(task) ?? []).map((trait): Term => [`trait ${trait}`, priors.trait]),
  ]
  // A top-up chooses a group at a time, from one state.
  let last: { readonly state: AdaptiveState; readonly ofHarnesses: Map<Harness, Array<Belief>> } | undefined
  return {
    initial: { tooHard: untaught, tooEasy: untaught, failed: [], retryCredit: fullCredit, signal: 0.5 },
    choose: (state, step, groups) => {
      const sumsOf = (terms: ReadonlyArray<Term>) => [state.tooHard, state.tooEasy].map((one) => sumOf(one, terms))
      if (last?.state !== state)
        last = { state, ofHarnesses: new Map(candidates.harnesses.map((one) => [one, sumsOf(harnessTerms(one))])) }
      const { ofHarnesses } = last
      const weightFor = (task: string) => {
        const ofTask = sumsOf(taskTerms(task))
        return (harness: Harness): number =>
          ofHarnesses.get(harness)!.reduce((signal, sum, at) => signal * (1 - chanceOf(plus(sum, ofTask[at]!))), 1) **
          greed
      }
      const isNew = (task: string): boolean => !HashMap.has(state.tooHard, `task ${task}`)
      const chooseTask: TaskChooser = (due, others, random) => {
        if (random.float() < coverageFloor) return due
        const harness = random.pick(candidates.harnesses)
        const weightOf = (task: string): number => weightFor(task)(harness)
        // A new task gives way only to a new one, so only for its traits.
        const drawn = Array.from({ length: rivals }, () => random.pick(others)).filter(
          (task) => !isNew(due) || isNew(task),
        )
        const rival = pickByWeight([due, ...drawn], weightOf, random)
        return random.float() * weightOf(rival) <= weightOf(due) ? due : rival
      }
      return round(step, groups, chooseTask).map(({ task, seed, suited, random }, index): Choice => {
        const failure = state.retryCredit > 0 && index < retriesIn(groups) ? state.failed[index] : undefined
        if (failure) {
          const others = candidates.harnesses.filter((harness) => candidates.suits(failure.task, harness))
          const near = siblingsOf(failure.harness, others, random).slice(0, siblings)
          if (near.length > 0)
            return { ...failure, harness: pickByWeight(near, weightFor(failure.task), random), retry: true }
        }
        const harness =
          random.float() < coverageFloor ? random.pick(suited) : pickByWeight(suited, weightFor(task), random)
        return { task, seed, harness }
      })
    },
    issued: (state, choices) => ({ ...state, failed: state.failed.slice(retriesIn(choices.length)) }),
    learn: (state, choice, rewards) => {
      if (rewards.length < 2) return state
      const differ = rewards.some((reward) => reward !== rewards[0])
      const surplus = Number(differ) - state.signal
      // A retried problem is known to be hard, so it says little of its harness.
      if (choice.retry) return { ...state, retryCredit: Math.min(fullCredit, state.retryCredit + surplus) }
      const tooHard = !differ && rewards[0]! < 0.5
      const terms = [...harnessTerms(choice.harness), ...taskTerms(choice.task)]
      return {
        tooHard: observe(state.tooHard, terms, tooHard),
        tooEasy: tooHard ? state.tooEasy : observe(state.tooEasy, terms, !differ && !tooHard),
        failed: tooHard ? [...state.failed, choice].slice(-longestRetryQueue) : state.failed,
        retryCredit: Math.min(fullCredit, state.retryCredit + creditPerGroup),
        signal: state.signal + surplus / 50,
      }
    },
  }
}
