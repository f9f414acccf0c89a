import type { PauseReason } from '../../../shared/breakpoints/messages.ts'
import type { Breakpoints } from '../../../shared/breakpoints/settings.ts'
import { NONE, type Site } from '../../../shared/recording/format.ts'
import type { Contribution } from '../../runtime/hooks.ts'
import { statisticsOf } from '../../runtime/native/statistics.ts'
import { inputOf, type OpCall } from '../../runtime/op.ts'
import type { Tensor } from '../../runtime/tensor.ts'
import { provenanceOf } from '../provenance.ts'
import { sites } from '../sites.ts'
import { Fault, faultOf, FaultTracker } from './non-finite.ts'

/** What a backward step took in and sent on. */
export interface Step {
  readonly cotangents: readonly Tensor[]
  readonly contributions: readonly Contribution[]
}

type Direction = 'forward' | 'backward'

/** The place in the user's code that ran an op. */
export function siteOfCall({ outputs }: OpCall): Site | undefined {
  return sites.get(outputs.length === 0 ? sites.current : (provenanceOf(outputs[0])?.site ?? NONE))
}

function nameOfInput(call: OpCall, position: number): string {
  return provenanceOf(call.inputs[position])?.name ?? `its input "${inputOf(call, position).name}"`
}

function nameOfFault(fault: Fault): 'NaN' | 'Inf' {
  return fault === Fault.NaN ? 'NaN' : 'Inf'
}

/** NaN for a gradient that has one or is empty, which then passes neither bound. */
function rmsOf(gradient: Tensor): number {
  const { min, max, sumOfSquares, nans, infinities } = statisticsOf(gradient)
  if (nans > 0) return NaN
  if (infinities > 0) return Infinity
  return gradient.size === 1 ? Math.max(-min, max) : Math.sqrt(sumOfSquares / gradient.size)
}

/** Decides whether an op or a backward step meets a breakpoint. It remembers one run's faults and lines. */
export class Conditions {
  private readonly faults: FaultTracker = new FaultTracker()
  /** The op that last paused on a line, for as long as the ops after it are on that line. */
  private readonly arrivals: Record<Direction, { site: Site; op: string } | undefined> = {
    forward: undefined,
    backward: undefined,
  }
  /** A target that is not finite accounts for the gradients that are not. */
  private targetFault: Fault = Fault.None
  /** The fault in the gradient that each tensor or variable has gathered in this pass. */
  private gathered: WeakMap<Tensor, Fault> = new WeakMap()

  passStarted(targets: readonly Tensor[]): void {
    this.targetFault = targets.reduce<Fault>((worst, target) => Math.max(worst, faultOf(target)), Fault.None)
    this.gathered = new WeakMap()
  }

  atOp(breakpoints: Breakpoints, call: OpCall): PauseReason | undefined {
    // Faults are followed in both directions, or one direction would take the other's for its own.
    const fault = breakpoints.nonFinite ? this.faultAtOp(call) : undefined
    if (breakpoints.direction === 'backward') return undefined
    const place = this.atPlace(breakpoints, call, 'forward')
    return fault ?? place
  }

  atStep(breakpoints: Breakpoints, call: OpCall, step: Step): PauseReason | undefined {
    const fault = breakpoints.nonFinite ? this.faultAtStep(call, step) : undefined
    const bound = this.beyondBound(breakpoints, call, step)
    if (breakpoints.direction === 'forward') return bound
    const place = this.atPlace(breakpoints, call, 'backward')
    return fault ?? bound ?? place
  }

  private faultAtOp(call: OpCall): PauseReason | undefined {
    const found = this.faults.check(call.inputs, call.outputs)
    if (found === undefined) return undefined
    const heldBy = found.heldAt < 0 ? undefined : nameOfInput(call, found.heldAt)
    return { kind: 'non-finite', what: nameOfFault(found.fault), heldBy }
  }

  private faultAtStep(call: OpCall, { cotangents, contributions }: Step): PauseReason | undefined {
    let reason: PauseReason | undefined
    for (const { input, total } of contributions) {
      const fault = this.faults.note(total)
      if (fault === Fault.None) continue
      const receiver = call.inputs[input].owner ?? call.inputs[input]
      const before = Math.max(this.targetFault, this.gathered.get(receiver) ?? Fault.None, ...cotangents.map(faultOf))
      this.gathered.set(receiver, fault)
      if (fault > before) reason ??= { kind: 'non-finite', what: nameOfFault(fault), input: nameOfInput(call, input) }
    }
    return reason
  }

  private beyondBound(breakpoints: Breakpoints, call: OpCall, { contributions }: Step): PauseReason | undefined {
    const { gradientAbove: above, gradientBelow: below } = breakpoints
    if (above === null && below === null) return undefined
    for (const { input, value, total } of contributions) {
      const sent = rmsOf(value)
      if (below !== null && sent < below) {
        return { kind: 'below', bound: below, size: sent, input: nameOfInput(call, input) }
      }
      if (above === null) continue
      // At a fan-out, the sum may pass the bound though none of its parts does.
      const size = sent > above || total === value ? sent : rmsOf(total)
      if (size > above) return { kind: 'above', bound: above, size, input: nameOfInput(call, input) }
    }
    return undefined
  }

  private atPlace(breakpoints: Breakpoints, call: OpCall, direction: Direction): PauseReason | undefined {
    const isAtLine = this.arrivesAtLine(breakpoints, call, direction)
    if (breakpoints.copy && call.op.name === 'Copy' && call.inputs[0].home !== call.device) {
      const [source, destination] = [call.inputs[0].home.name, call.device.name]
      const isForward = direction === 'forward'
      return { kind: 'copy', from: isForward ? source : destination, to: isForward ? destination : source }
    }
    if (breakpoints.ops.includes(call.op.name)) return { kind: 'op' }
    return isAtLine ? { kind: 'line' } : undefined
  }

  /** A line pauses at its first op, and again when another line has run or, as in a loop, that op comes round. */
  private arrivesAtLine({ lines }: Breakpoints, call: OpCall, direction: Direction): boolean {
    const site = siteOfCall(call)
    const op = call.op.name
    const last = this.arrivals[direction]
    const isSameLine = last !== undefined && last.site.line === site?.line && last.site.source === site.source
    if (!isSameLine) this.arrivals[direction] = undefined
    const breakpoint = lines.find(({ source, line }) => line === site?.line && source === site.source)
    if (site === undefined || breakpoint === undefined) return false
    if (breakpoint.op !== undefined) return breakpoint.op === op
    if (isSameLine && (last.site !== site || last.op !== op)) return false
    this.arrivals[direction] = { site, op }
    return true
  }
}
