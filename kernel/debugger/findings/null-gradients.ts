// Which null gradients of a run are faults. `disconnected.ts` says why each one is null.
import { isFloat } from '../../../shared/dtype.ts'
import type { GradientRequest } from '../../runtime/hooks.ts'
import type { Tensor } from '../../runtime/tensor.ts'
import type { Variable } from '../../runtime/variable.ts'
import type { Frozen } from '../journal.ts'
import { provenanceOf } from '../provenance.ts'
import type { Case, Sighting } from './case.ts'
import type { Diagnosis } from './diagnosis.ts'
import { type Cut, describing, Disconnection, grouped } from './disconnected.ts'
import type { Loop } from './loop.ts'
import type { Pass } from './pass.ts'
import { nameOf, siteOf } from './wording.ts'

/** A search of the past is slow beside a step, so a run gets only so many. */
const MAX_SEARCHES = 48

/** The circumstances of a null gradient. */
interface Facts extends Pick<Cut, 'cause'> {
  readonly loop: Loop
  /** The loop that had last given the variable a gradient. */
  readonly earlier: Loop | undefined
  readonly mayBeMeant: boolean
  /** No source of the pass got one. */
  readonly isWhole: boolean
  readonly isImplicit: boolean
}

interface Victim {
  /** The diagnosis of its cut, for these sources. */
  readonly describe: (sources: string[]) => Diagnosis
  readonly name: string
  readonly isExcused: () => boolean
}

function cutsIn(pass: Pass, sources: readonly Frozen[]): Cut[] {
  const disconnection = new Disconnection(pass)
  const isEmpty = pass.request.sources.length === 0 && pass.request.isImplicit
  return (isEmpty ? disconnection.candidates() : sources).map((source) => disconnection.cutOf(source))
}

/** The root causes of the null gradients of a pass. */
export function explainNulls(pass: Pass): Diagnosis[] {
  const missing = pass.request.sources.filter((_, index) => pass.gradients[index] === null)
  return grouped(cutsIn(pass, missing)).map((cuts) => describing(cuts[0])(pass.namesOf(cuts.map((it) => it.source))))
}

export class NullGradients {
  /** The loop that last gave each variable a gradient, since it was last found to have none. */
  private readonly feeders: WeakMap<Variable, Loop> = new WeakMap()
  /** Each source is looked into once for each line that asks for its gradient. */
  private readonly seen: Set<string> = new Set()
  private readonly groups: { victims: Victim[]; sighting: Sighting }[] = []
  private searches: number = 0

  /** Takes in a pass, and tells whether it was looked into. */
  note(
    request: GradientRequest,
    gradients: readonly (Tensor | null)[],
    loop: Loop,
    site: number,
    look: () => Pass,
    sighting: () => Sighting,
  ): boolean {
    const { sources, tape } = request
    let nulls = 0
    for (let index = 0; index < sources.length; index++) {
      const { owner } = sources[index]
      if (gradients[index] === null) nulls++
      else if (owner !== undefined) this.feeders.set(owner, loop)
    }
    if ((nulls === 0 && sources.length > 0) || tape.watchesVariables === undefined || tape.expectsNull) return false
    if (this.searches >= MAX_SEARCHES) return false
    const isNew = (key: string): boolean => !this.seen.has(key) && Boolean(this.seen.add(key))
    const isWhole = nulls === sources.length
    const fresh = sources.filter((source, index) => {
      return gradients[index] === null && isNew(`${site} ${isWhole} ${siteOf(source)} ${nameOf(source) ?? index}`)
    })
    if (fresh.length === 0 && !(sources.length === 0 && isNew(`${site}`))) return false
    this.searches++
    const pass = look()
    for (const cuts of grouped(cutsIn(pass, fresh))) {
      const victims = cuts.map((cut) =>
        this.victimOf(cut, pass.namesOf([cut.source])[0], loop, { isWhole, isImplicit: request.isImplicit === true }),
      )
      this.groups.push({ victims, sighting: sighting() })
    }
    return true
  }

  get recordings(): number[] {
    return this.groups.map(({ sighting }) => sighting.recording)
  }

  cases(): Case[] {
    return this.groups.flatMap(({ victims, sighting }) => {
      const unexcused = victims.filter(({ isExcused }) => !isExcused())
      if (unexcused.length === 0) return []
      const diagnosis = unexcused[0].describe([...new Set(unexcused.map(({ name }) => name))])
      return { diagnosis, sighting, isProvisional: true }
    })
  }

  private victimOf(cut: Cut, name: string, loop: Loop, request: { isWhole: boolean; isImplicit: boolean }): Victim {
    const { owner } = cut.source
    const facts = { ...request, loop, cause: cut.cause, mayBeMeant: cut.mayBeMeant === true }
    const isExcused = this.excuse.bind(this, owner, { ...facts, earlier: owner && this.feeders.get(owner) })
    if (owner !== undefined) this.feeders.delete(owner)
    return { describe: describing(cut), name, isExcused }
  }

  /** Whether the rest of the run shows that the program meant this variable to sit out the pass. */
  private excuse(variable: Variable | undefined, facts: Facts): boolean {
    const { loop, earlier, cause, mayBeMeant, isWhole, isImplicit } = facts
    if (variable === undefined) return false
    const later = this.feeders.get(variable)
    // An expert that no example was routed to, in a pass that asked for nothing else.
    if (isWhole) return cause === 'unused' && mayBeMeant && (later ?? earlier) === loop
    // Nobody asked for this gradient by name. A variable that is changed in some other way is a target or a teacher.
    if (isImplicit && (mayBeMeant || provenanceOf(variable)?.assignedAt !== undefined)) return true
    // A list of all of a model's weights also has its counters and moving averages.
    const isBookkeeping = !variable.trainable && (cause === 'unused' || !isFloat(variable.dtype))
    if (isBookkeeping || (later !== undefined && (mayBeMeant || later !== loop))) return true
    return mayBeMeant && earlier !== undefined && (earlier === loop || loop.passes === 1)
  }
}
