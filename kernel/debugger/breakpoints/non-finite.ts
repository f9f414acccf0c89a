import { type Contents, isHandle } from '../../runtime/handle.ts'
import { statisticsOf } from '../../runtime/native/statistics.ts'
import type { Tensor } from '../../runtime/tensor.ts'
import { valuesOf } from '../../runtime/values.ts'

/** The worst that a tensor holds. A NaN that comes of an Inf is news, and the reverse is not. */
export const Fault = { None: 0, Inf: 1, NaN: 2 } as const
export type Fault = number

export function faultOf(tensor: Tensor): Fault {
  if (!tensor.dtype.includes('float')) return Fault.None
  const { nans, infinities } = statisticsOf(tensor)
  return nans > 0 ? Fault.NaN : infinities > 0 ? Fault.Inf : Fault.None
}

function hasPositiveInfinity(tensor: Tensor): boolean {
  const components = isHandle(tensor.contents) ? tensor.contents.components : undefined
  return components?.some(hasPositiveInfinity) ?? (valuesOf(tensor) as Float64Array).includes(Infinity)
}

function isMask(tensor: Tensor): boolean {
  return faultOf(tensor) === Fault.Inf && !hasPositiveInfinity(tensor)
}

/** Tells where a NaN or an Inf first appears from where it is only passed on. */
export class FaultTracker {
  /** By storage, which a variable shares with its reads and with the value that it was assigned. */
  private readonly known: WeakMap<Contents, Fault> = new WeakMap()

  /** Looks at a tensor, and remembers what it holds as accounted for. */
  note(tensor: Tensor): Fault {
    const fault = faultOf(tensor)
    if (fault !== Fault.None) this.known.set(tensor.contents, fault)
    return fault
  }

  /**
   * The fault of the outputs, unless the inputs account for it. `heldAt` is the position of an input that had it
   * before any op was seen to make it, as data may. A -Inf that comes in that way is a mask, and no fault.
   */
  check(inputs: readonly Tensor[], outputs: readonly Tensor[]): { fault: Fault; heldAt: number } | undefined {
    // An output may share its input's storage, so outputs are noted last.
    const fault = outputs.reduce<Fault>((worst, output) => Math.max(worst, faultOf(output)), Fault.None)
    if (fault === Fault.None) return undefined
    const isPassedOn = inputs.some(
      (input) => (this.known.get(input.contents) ?? (fault === Fault.Inf && isMask(input) ? fault : 0)) >= fault,
    )
    const heldAt = inputs.map((input) => this.note(input)).findIndex((held) => held >= fault)
    for (const output of outputs) this.note(output)
    return isPassedOn ? undefined : { fault, heldAt }
  }
}
