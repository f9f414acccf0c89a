// Why a source got no gradient: the first cut on the path that was meant, or else why there is no path.
import { isFloat } from '../../../shared/dtype.ts'
import type { FindingCause } from '../../../shared/findings/finding.ts'
import { Origin } from '../../../shared/recording/format.ts'
import { sameShape } from '../../../shared/shape.ts'
import type { Differentiator } from '../../runtime/hooks.ts'
import type { OpCall } from '../../runtime/op.ts'
import type { Frozen } from '../journal.ts'
import { provenanceOf } from '../provenance.ts'
import type { Diagnosis } from './diagnosis.ts'
import { SOFTMAXES } from './op-families.ts'
import { append, type Holder, holderOf, type Pass } from './pass.ts'
import type { Past } from './past.ts'
import { type ReadOut, readOutsIn } from './read-outs.ts'
import { type Route, routesTo } from './routes.ts'
import { functionOf, mention, nameOf, onLine, siteOf, spoken, subject } from './wording.ts'

type Hop = NonNullable<Route['hop']>

/** Why one source is disconnected. */
export interface Cut {
  readonly source: Frozen
  /** Absent if the ops that would tell are not kept. */
  readonly cause?: FindingCause
  /** Cuts with the same cause and group have one root cause. By default each line is a group. */
  readonly group?: string
  readonly site: number
  readonly call?: OpCall
  /** The last tensor before the cut, and the first after it. */
  readonly from: Frozen
  readonly to?: Frozen
  /** Programs that are in order do this too, for sources that they train at other times. */
  readonly mayBeMeant?: boolean
  /** Completes "w gets no gradient: …". */
  readonly reason: string
  readonly hint: string
}

const ROUNDINGS = new Set(['Floor', 'Ceil', 'Round', 'FloorDiv'])
const STRAIGHT_THROUGH = '`x.add(tf.stopGradient(x.round().sub(x)))`'

function substituteFor({ op, outputs }: OpCall): string {
  if (ROUNDINGS.has(op.name))
    return `Leave the rounding out while training, or pass the gradient straight through it: ${STRAIGHT_THROUGH}.`
  if (outputs[0].dtype === 'bool') {
    return 'Train on a smooth stand-in, such as `a.sub(b).div(temperature).sigmoid()` for `a.greater(b)`, and keep the comparison for metrics.'
  }
  if (op.name === 'Multinomial') {
    return 'A sample has no derivative. Weight its log-probability by the reward, or use a Gumbel softmax.'
  }
  if (['ArgMax', 'ArgMin', 'TopKV2'].includes(op.name)) {
    return 'Compute the loss from the scores, as `tf.losses.sparseSoftmaxCrossEntropy` does, or weight the choices by `scores.softmax()`. Keep hard choices for metrics.'
  }
  return 'Use a differentiable op in its place, or give it a gradient with `tf.customGrad`.'
}

/** Labels are often another model's choices, which nobody means to train. */
function endsAsLabels(start: Route): boolean {
  for (let { hop } = start; hop !== undefined; hop = hop.next.hop) {
    if (hop.entry.kind === undefined && SOFTMAXES.has(hop.entry.op.name) && hop.position === 1) return true
  }
  return false
}

/** What a tape saw and when, from the journal. */
class TapeRecord {
  readonly taped: Set<OpCall> = new Set()
  readonly watches: Map<Holder, { time: number; site: number }> = new Map()
  private readonly spans: { from: number; to: number; site: number }[] = []

  constructor(past: Past, tape: Differentiator) {
    past.entries.forEach((entry, time) => {
      if (!('tape' in entry) || entry.tape !== tape) return
      if (entry.kind === 'taped') this.taped.add(entry.call)
      else if (entry.kind === 'watched') this.watches.set(holderOf(entry.tensor), { time, site: entry.site })
      else if (entry.kind === 'opened') this.spans.push({ from: time, to: Infinity, site: entry.site })
      else if (entry.kind === 'closed' && this.spans.length > 0) this.spans.at(-1)!.to = time
    })
  }

  when(time: number): 'before' | 'during' | 'after' {
    if (this.spans.some(({ from, to }) => from < time && time < to)) return 'during'
    return time < (this.spans.at(0)?.from ?? Infinity) ? 'before' : 'after'
  }
}

/** Looks into the null gradients of one pass. */
export class Disconnection {
  private readonly pass: Pass
  private readonly past: Past
  private readonly record: TapeRecord
  private readonly routes: Map<Holder, Route>
  private readOuts: ReadOut[] | undefined

  constructor(pass: Pass) {
    const { tape, targets } = pass.request
    this.pass = pass
    this.past = pass.past
    this.record = new TapeRecord(this.past, tape)
    this.routes = routesTo(this.past, targets, this.record.taped)
  }

  /** The variables that were meant to be trained, for a request that named none and whose tape met none. */
  candidates(): Frozen[] {
    const isWeight = ({ owner, dtype }: Frozen): boolean => owner !== undefined && isFloat(dtype)
    const onRoutes = [...this.routes.values()].map(({ tensor }) => tensor).filter(isWeight)
    // Any loss that an earlier cell logged would fit too, so only a read-out inside the tape counts.
    const readOut = this.readOutsOfPast().flatMap(({ ancestors, rebuilt, time }) =>
      rebuilt && this.record.when(time) === 'during' ? [...ancestors.values()] : [],
    )
    const variables = [...new Set((onRoutes.length > 0 ? onRoutes : readOut.filter(isWeight)).map((it) => it.owner!))]
    const trainable = variables.filter((variable) => variable.trainable)
    return (trainable.length > 0 ? trainable : variables).sort((a, b) => a.serial - b.serial)
  }

  cutOf(source: Frozen): Cut {
    if (!isFloat(source.dtype)) {
      return {
        ...this.atSource(source, 'integer-dtype'),
        reason: `${mention(source)} is ${source.dtype}, and only floats have gradients`,
        hint: "Make it a float: leave out the dtype, or use `cast('float32')` before it is watched or made a variable.",
      }
    }
    const route = this.routes.get(holderOf(source))
    if (route?.hop !== undefined) {
      return this.unwatched(source, route.hop) ?? this.firstCutOn(source, route) ?? this.unknown(source)
    }
    const isLost = ({ tensor }: Route): boolean =>
      tensor.id > source.id && provenanceOf(tensor)?.origin === Origin.Op && this.past.timeOf(tensor) < 0
    if ([...this.routes.values()].some(isLost)) return this.unknown(source)
    const readOuts = this.readOutsOfPast().filter(({ ancestors }) => ancestors.has(holderOf(source)))
    return this.replaced(source) ?? this.leftTheTape(source, readOuts.at(0)) ?? this.unused(source, readOuts)
  }

  private unknown(source: Frozen): Cut {
    return {
      source,
      site: this.pass.site,
      from: source,
      mayBeMeant: true,
      reason: 'the recorder has not kept the ops that would tell why',
      hint: 'Try a smaller batch, or give the recorder more memory with `TAPESCOPE_RECORDER_MB`.',
    }
  }

  private readOutsOfPast(): ReadOut[] {
    const ancestors = (): Frozen[] => [...this.routes.values()].map(({ tensor }) => tensor)
    return (this.readOuts ??= readOutsIn(this.past, ancestors()))
  }

  private atSource(source: Frozen, cause: FindingCause): Omit<Cut, 'reason' | 'hint'> {
    const to = this.routes.get(holderOf(source))?.hop?.next.tensor
    return { source, cause, group: 'source', site: siteOf(source), from: source, to }
  }

  private unwatched(source: Frozen, { entry, time }: Hop): Cut | undefined {
    const { record, past } = this
    const { tape } = this.pass.request
    const variable = source.owner
    const maker = variable === undefined ? past.callOf(source) : undefined
    if ((variable?.trainable && tape.watchesVariables) || (maker && record.taped.has(maker))) return undefined
    const watch = record.watches.get(holderOf(source))
    const call = entry.kind === undefined ? entry : undefined
    if (watch !== undefined) {
      if (call === undefined || watch.time < time || record.when(time) !== 'during') return undefined
      return {
        ...this.atSource(source, 'not-watched'),
        site: siteOf(call),
        call,
        reason: `this ${spoken(call)} used ${mention(source)} before the \`watch\`${onLine(watch.site, siteOf(call))}, and watching does not reach back`,
        hint: 'Call `tape.watch` before the first op that uses the tensor.',
      }
    }
    if (variable?.trainable === false) {
      return {
        ...this.atSource(source, 'non-trainable'),
        reason: `${mention(source)} is not trainable, so the tape did not watch it`,
        hint: 'Make it with `tf.variable(values, true)`, set its `trainable`, or call `tape.watch` on it. If it is meant to stay frozen, leave it out of the sources.',
      }
    }
    const cut = this.atSource(source, 'not-watched')
    if (variable !== undefined) {
      return {
        ...cut,
        reason: `the tape has \`watchAccessedVariables: false\`, and was not told to watch ${mention(source)}`,
        hint: 'Call `tape.watch` on it before it is used, or leave that option out.',
      }
    }
    const parent = maker?.inputs.find(({ owner }) => owner !== undefined)
    if (parent === undefined) {
      return {
        ...cut,
        reason: `${mention(source)} is a plain tensor, and a tape watches only trainable variables by itself`,
        hint: 'Call `tape.watch` on it before it is used, or make it with `tf.variable`.',
      }
    }
    const isNamesake = nameOf(parent) === nameOf(source)
    return {
      ...cut,
      call: maker,
      reason: isNamesake
        ? `this ${spoken(maker!)} replaced the variable ${mention(parent)} with a plain tensor, which no tape watches`
        : `${mention(source)} is not a variable but a plain tensor, which this ${spoken(maker!)} computed from ${nameOf(parent) ? mention(parent) : 'a variable'} outside the tape`,
      hint: isNamesake
        ? 'Update a variable with `assign` or `assignSub`, not with `=`.'
        : 'Put `tf.variable(…)` around the whole expression, or ask for the gradient by the variable and compute the rest inside the tape.',
    }
  }

  private firstCutOn(source: Frozen, start: Route): Cut | undefined {
    let silent: Cut | undefined
    for (let route = start; route.hop !== undefined; route = route.hop.next) {
      const { hop } = route
      const { entry } = hop
      const ends = { source, from: route.tensor, to: hop.next.tensor }
      if (entry.kind === 'assigned' || entry.kind === 'initialized') {
        const isNew = entry.kind === 'initialized'
        return {
          ...ends,
          cause: 'assigned',
          site: entry.site,
          reason: `the path runs through ${isNew ? 'the making of the variable' : 'this assignment to'} ${mention(entry.tensor)}, and a variable takes over values without their history`,
          hint: `Use the computed tensor itself in the ops that follow, without ${isNew ? 'wrapping it in `tf.variable`' : 'assigning it to a variable'}.`,
        }
      }
      if (entry.kind !== undefined) continue
      // The arithmetic of `assignAdd` and `assignSub` is a part of the assignment.
      const following = hop.next.hop?.entry
      if (following?.kind === 'assigned' && following.site === siteOf(entry)) continue
      const place = { ...ends, site: siteOf(entry), call: entry }
      const cut = hop.barrier === undefined ? this.outside(entry, hop.time) : this.barred(entry, hop)
      if (cut !== undefined) return { ...place, mayBeMeant: endsAsLabels(route), ...cut }
      const step = this.pass.steps.find(({ call }) => call === entry)
      if (step === undefined || step.contributions.some(({ input }) => input === hop.position)) continue
      silent = {
        ...place,
        cause: 'non-differentiable',
        reason: `the gradient rule of this ${spoken(entry)} returned null for input ${hop.position}`,
        hint: 'Return a gradient for that input from the rule.',
      }
    }
    return silent
  }

  private barred(call: OpCall, { barrier }: Hop): Pick<Cut, 'cause' | 'reason' | 'hint' | 'mayBeMeant'> {
    if (barrier === 'stop-gradient') {
      return {
        cause: barrier,
        mayBeMeant: true,
        reason: 'every path to the target is cut, and this `stopGradient` cuts the most direct one',
        hint: 'Remove the `stopGradient`, or apply it only in the loss that should not train this part. If the part is meant to stay fixed, leave it out of the sources.',
      }
    }
    if (barrier === 'integer-dtype') {
      return {
        cause: barrier,
        reason: `the path is cast to ${call.outputs[0].dtype} here, and only floats carry gradients, even if they are cast back`,
        hint: `Stay in floats. To round in the forward pass only, use ${STRAIGHT_THROUGH}.`,
      }
    }
    if (barrier === 'closure') {
      return {
        cause: 'non-differentiable',
        reason: `the function given to \`tf.${functionOf(call)}\` closes over a tensor on the path, and only its arguments get gradients`,
        hint: 'Pass that tensor to the function as an argument.',
      }
    }
    const reason = `the path runs through this ${spoken(call)}, which has no derivative`
    return { cause: 'non-differentiable', reason, hint: substituteFor(call) }
  }

  private outside(call: OpCall, time: number): Pick<Cut, 'cause' | 'group' | 'reason' | 'hint'> | undefined {
    const { resetAt = 0 } = this.pass.request.tape
    const cause = 'outside-tape'
    if (call.outputs[0].id < resetAt) {
      const reason = `this ${spoken(call)} ran before \`tape.reset()\`, which forgot it`
      return { cause, group: 'reset', reason, hint: 'Reset the tape before the ops that lead to the target.' }
    }
    if (this.record.taped.has(call)) return undefined
    const group = this.record.when(time)
    const what = this.past.isDerivative(time) ? 'this gradient was taken' : `this ${spoken(call)} ran`
    if (group === 'during') {
      const [why, hint] =
        resetAt > 0
          ? ['after `tape.reset()` had forgotten what was watched', 'Call `tape.watch` again after the reset.']
          : ['while the tape was paused', 'Move it out of `tape.pause`.']
      return { cause, group, reason: `${what} ${why}`, hint }
    }
    return {
      cause,
      group,
      reason: `${what} ${group === 'before' ? 'before the tape began' : 'after the tape had stopped'} recording`,
      hint: 'Run every op from the sources to the target inside the function given to `tape.record`, `minimize` or `tf.grad`, at each step.',
    }
  }

  /** The target uses another variable of the same name, as after running the cell that makes it again. */
  private replaced(source: Frozen): Cut | undefined {
    const { owner } = source
    const name = nameOf(source)
    if (owner === undefined || name === undefined) return undefined
    const asked = new Set(this.pass.request.sources.map(holderOf))
    const namesake = [...this.routes.values()]
      .map(({ tensor }) => tensor.owner)
      .find((it) => it !== undefined && !asked.has(it) && nameOf(it) === name && sameShape(it.dims, source.dims))
    if (namesake === undefined) return undefined
    const age = namesake.serial > owner.serial ? 'a newer' : 'an older'
    return {
      ...this.atSource(source, 'unused'),
      group: 'replaced',
      site: siteOf(namesake.serial > owner.serial ? namesake : source),
      reason: `the target uses ${age} variable of the same name. This line made \`${name}\` anew, and the ${age === 'a newer' ? 'sources still hold' : 'model still holds'} the old one`,
      hint: 'Run the cells that hold on to the variable again, such as those that list the sources or build the model. In a function, make the variable once, outside it.',
    }
  }

  private leftTheTape(source: Frozen, readOut: ReadOut | undefined): Cut | undefined {
    if (readOut?.rebuilt === undefined) return undefined
    const { tensor, site, time, rebuilt } = readOut
    return {
      source,
      cause: 'left-the-tape',
      site,
      from: tensor,
      to: rebuilt,
      mayBeMeant: this.record.when(time) === 'before',
      reason: `${mention(tensor)} was read out to JavaScript values here, and the target depends on a tensor that was built from JavaScript data afterwards${onLine(siteOf(rebuilt), site)}. No tape can follow that`,
      hint: 'Do the same computation with tensor ops, such as `slice`, `gather`, `where` and `concat`, or wrap it in `tf.customGrad` with its derivative.',
    }
  }

  private unused(source: Frozen, readOuts: readonly ReadOut[]): Cut {
    const cut = { ...this.atSource(source, 'unused'), mayBeMeant: true }
    const { past, pass } = this
    const original = pass.originalOf(source)
    const readOut = readOuts.find(({ time }) => this.record.when(time) === 'during')
    if (readOut !== undefined) {
      return {
        ...cut,
        from: readOut.tensor,
        reason: `the target does not depend on ${mention(original)}. A value computed from it was read out${onLine(readOut.site, cut.site)}, but a JavaScript number carries no gradient`,
        hint: 'If that number goes into the target, use the tensor in its place, without `item()`.',
      }
    }
    if (pass.request.targets.some((target) => past.isDerivative(past.timeOf(target)))) {
      return {
        ...cut,
        reason: `the target is itself a derivative, which does not vary with ${mention(original)}`,
        hint: 'The derivative of a constant is 0. Treat null as zeros, or use `tf.hessian`, which does.',
      }
    }
    const isClosedOver = original !== source && this.routes.has(holderOf(original))
    return {
      ...cut,
      reason: isClosedOver
        ? `the function uses ${mention(original)} from outside, and not the argument that stands for it`
        : `no op that leads to the target uses ${mention(original)}`,
      hint: isClosedOver
        ? "Use the function's own parameter."
        : 'Look for a place where another tensor is used in its stead, or a result that is computed and then dropped. If it is not needed, leave it out of the sources.',
    }
  }
}

/** Cuts that share a root cause, in the order in which their first cuts came about. */
export function grouped(cuts: readonly Cut[]): Cut[][] {
  const groups = new Map<string, Cut[]>()
  const moment = ({ to, source }: Cut): number => to?.id ?? Number.MAX_SAFE_INTEGER / 2 + source.id
  for (const cut of cuts.toSorted((a, b) => moment(a) - moment(b))) {
    append(groups, `${cut.cause} ${cut.group ?? cut.site}`, cut)
  }
  return [...groups.values()]
}

/** Gives the diagnosis of a cut for whichever sources turn out to suffer from it. It keeps no tensor alive. */
export function describing(cut: Cut): (sources: string[]) => Diagnosis {
  const { cause, site, reason, hint } = cut
  const op = cut.call?.op.name
  const tensor = cut.call?.outputs[0].id ?? (cause === 'assigned' ? cut.to : cut.from)?.id
  const gap = { source: cut.source.id, from: cut.from.id, to: cut.to?.id }
  return (sources) => {
    const message = `${subject(sources, 'gets', 'get')} no gradient: ${reason}.`
    return { kind: 'disconnected', cause, op, site, sources, message, hint, tensor, gap }
  }
}
