import { rmsOf, type Summary } from '../../../shared/recording/summary.ts'
import type { Contribution, GradientRequest } from '../../runtime/hooks.ts'
import type { OpCall } from '../../runtime/op.ts'
import type { Tensor } from '../../runtime/tensor.ts'
import type { Variable } from '../../runtime/variable.ts'
import { summarize } from '../elements.ts'
import type { Entry, Frozen } from '../journal.ts'
import { provenanceOf } from '../provenance.ts'
import { Past } from './past.ts'
import { nameOf } from './wording.ts'

/** One op's part in a backward pass. */
export interface Step {
  readonly call: OpCall
  readonly cotangents: readonly Frozen[]
  readonly contributions: readonly Contribution[]
}

/** What a step sends to one of its inputs. */
export interface Flow {
  readonly step: Step
  readonly contribution: Contribution
}

/** What a gradient is gathered under. All reads of a variable share one. */
export type Holder = Variable | number

export function holderOf(tensor: Frozen): Holder {
  return tensor.owner ?? tensor.id
}

export function append<Key, Item>(lists: Map<Key, Item[]>, key: Key, item: Item): void {
  const list = lists.get(key)
  if (list === undefined) lists.set(key, [item])
  else list.push(item)
}

function stepsIn(journal: readonly Entry[], start: number): Step[] {
  const steps: Step[] = []
  let started: Extract<Entry, { kind: 'stepStarted' }> | undefined
  // A gradient rule may run a pass of its own.
  let depth = 0
  for (let at = start; at < journal.length; at++) {
    const entry = journal[at]
    if (entry.kind === 'backwardStarted') depth++
    else if (entry.kind === 'backwardEnded' && --depth === 0) break
    else if (depth === 1 && entry.kind === 'stepStarted') started = entry
    else if (depth === 1 && entry.kind === 'stepEnded' && started !== undefined) {
      steps.push({ call: started.call, cotangents: started.cotangents, contributions: entry.contributions })
    }
  }
  return steps
}

/** A backward pass that has just ended, laid out for the detectors. All but its steps is worked out on demand. */
export class Pass {
  readonly request: GradientRequest
  readonly gradients: readonly (Tensor | null)[]
  /** Where the gradient was asked for. */
  readonly site: number
  /** The last op first. */
  readonly steps: readonly Step[]
  private readonly journal: readonly Entry[]
  private readonly earlier: () => (readonly Entry[])[]
  private readonly summaries: Map<Frozen['contents'], Summary> = new Map()
  private cache: { recent?: Past; past?: Past; calls?: OpCall[]; flows?: Map<Holder, Flow[]> } = {}

  /** The pass began at `journal[start]`. `earlier` gives the journals that are kept from before, oldest first. */
  constructor(
    request: GradientRequest,
    gradients: readonly (Tensor | null)[],
    place: { site: number; journal: readonly Entry[]; start: number; earlier: () => (readonly Entry[])[] },
  ) {
    this.request = request
    this.gradients = gradients
    this.site = place.site
    this.journal = place.journal
    this.earlier = place.earlier
    this.steps = stepsIn(place.journal, place.start)
  }

  /** The recording that the pass is in. */
  get recent(): Past {
    return (this.cache.recent ??= new Past([this.journal]))
  }

  /** All that is kept, earlier cells included. It costs more, and so is for explaining a fault that is certain. */
  get past(): Past {
    return (this.cache.past ??= new Past([...this.earlier(), this.journal]))
  }

  /** The recent ops that the targets were computed from, in order, whether or not a gradient passes them. */
  get calls(): readonly OpCall[] {
    if (this.cache.calls !== undefined) return this.cache.calls
    const { recent } = this
    const times = [...recent.ancestorsOf(this.request.targets).values()].map((tensor) => recent.timeOf(tensor))
    const makers = [...new Set(times)].filter((time) => time >= 0 && !recent.isDerivative(time)).sort((a, b) => a - b)
    return (this.cache.calls = makers.map((time) => recent.entries[time]).filter((it) => it.kind === undefined))
  }

  /** What was sent to this tensor, in the order in which it arrived. */
  flowsInto(tensor: Frozen): readonly Flow[] {
    if (this.cache.flows === undefined) {
      const flows = (this.cache.flows = new Map())
      for (const step of this.steps) {
        for (const contribution of step.contributions) {
          append(flows, holderOf(step.call.inputs[contribution.input]), { step, contribution })
        }
      }
    }
    return this.cache.flows.get(holderOf(tensor)) ?? []
  }

  /** The sources that got a gradient. */
  get connected(): Tensor[] {
    return this.request.sources.filter((_, index) => this.gradients[index] !== null)
  }

  summaryOf(tensor: Frozen): Summary {
    const summary = this.summaries.get(tensor.contents) ?? summarize(tensor)
    this.summaries.set(tensor.contents, summary)
    return summary
  }

  /** NaN if any element is NaN or infinite. */
  rmsOf(tensor: Frozen): number {
    const summary = this.summaryOf(tensor)
    return summary.nans + summary.infinities > 0 ? NaN : rmsOf(summary)
  }

  isZero(tensor: Frozen): boolean {
    const { zeros, size } = this.summaryOf(tensor)
    return zeros === size
  }

  /** `tf.grad` differentiates by a nameless alias of its argument, which this sees through. */
  originalOf(source: Frozen): Frozen {
    const call = nameOf(source) === undefined ? this.recent.callOf(source) : undefined
    return call?.op.name === 'Identity' ? this.originalOf(call.inputs[0]) : source
  }

  /** As in " of `dense_1`", if a layer ran the op. One call of `fit` or `apply` may run many layers on one line. */
  ofLayer({ outputs }: OpCall): string {
    for (let scope = provenanceOf(outputs[0])?.scope; scope !== undefined; scope = scope.parent) {
      const prefix = `${scope.name}/`
      if (this.request.sources.some((source) => nameOf(source)?.startsWith(prefix))) return ` of \`${scope.name}\``
    }
    return ''
  }

  namesOf(sources: readonly Frozen[]): string[] {
    const names = sources.map((source) => {
      const position = this.request.sources.findIndex((it) => holderOf(it) === holderOf(source))
      return nameOf(this.originalOf(source)) ?? (position < 0 ? 'a variable' : `source ${position}`)
    })
    return [...new Set(names)]
  }
}
