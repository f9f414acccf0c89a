/**
 * Works out what an op gives before it runs. Shape rules take whole shapes, so where sizes are unknown the rule is tried
 * with several in their place, and what comes out the same each time counts as known.
 */
import { type DType, isInteger } from '../../shared/dtype.ts'
import { type Shape, sizeOf } from '../../shared/shape.ts'
import { hostDevice } from '../runtime/device-list.ts'
import { unobserved } from '../runtime/dispatch.ts'
import { TapescopeError } from '../runtime/errors.ts'
import { type Contents, Handle } from '../runtime/handle.ts'
import { encode } from '../runtime/leaves.ts'
import { divertingLaunches } from '../runtime/native/launch.ts'
import { type Attrs, declaredIndex, type Op } from '../runtime/op.ts'
import { dtypeOf } from '../runtime/signature.ts'
import { allocate, type Storage } from '../runtime/storage.ts'
import { Tensor } from '../runtime/tensor.ts'
import { integersOf } from '../runtime/values.ts'
import { isFullyKnown, type TensorType } from './tensor-type.ts'

/** A tensor's type, with as much of its value as a shape rule may need. */
export interface Sketch extends TensorType {
  /** The tensor itself, if it is a constant. */
  readonly value?: Tensor
  /** The elements of a short integer tensor, such as a shape, with null for those that are not known. */
  readonly elements?: readonly (number | null)[]
}

/** Two sizes with many divisors, so that reshapes and splits fit, and two that are shorter than most slices. */
const TRIAL_SIZES = [720, 1680, 2, 1]
const MAX_ELEMENTS = 64
const SHAPE_INPUTS = new Set(['shape', 'dims', 'input_sizes', 'filter_sizes', 'orig_input_shape'])

/** Thrown when a shape rule or a kernel reads elements that do not exist yet. */
export class ElementsNeeded extends Error {}

/** Stands for elements that do not exist yet. Its storage has a length and nothing else. */
class Absent extends Handle {
  private readonly standIn: Storage = new Proxy({ length: this.length } as Storage, {
    get(target, key) {
      if (key === 'length') return target.length
      throw new ElementsNeeded()
    },
  })

  read(): Storage {
    return this.standIn
  }
}

/** A tensor to show a shape rule or a kernel. */
export function mannequin(dtype: DType, dims: Shape, contents: Contents = new Absent(dtype, sizeOf(dims))): Tensor {
  return new Tensor(dims, dtype, contents, hostDevice)
}

export function sketchOfConstant(value: Tensor): Sketch {
  return { dtype: value.dtype, shape: value.dims, value }
}

function isShortList({ dtype, shape }: Sketch): boolean {
  return isInteger(dtype) && isFullyKnown(shape) && sizeOf(shape) <= MAX_ELEMENTS
}

function hasElements(sketch: Sketch): boolean {
  return sketch.elements !== undefined || (sketch.value !== undefined && isShortList(sketch))
}

/** The input with `size` for all that is unknown. A setting must have elements, so they are made up if need be. */
function trialInput(sketch: Sketch, size: number, isSetting: boolean): Tensor {
  const { dtype, shape, value, elements } = sketch
  if (value !== undefined) return value
  const dims = shape!.map((known) => known ?? size)
  const listed = elements ?? (isSetting && isShortList(sketch) ? Array<null>(sizeOf(dims)).fill(null) : undefined)
  const filled = listed?.map((element) => element ?? size)
  return mannequin(dtype, dims, filled && encode(filled, dtype))
}

function outputType(op: Op, index: number, inputs: readonly Sketch[], attrs: Attrs): DType {
  // Only the inputs' dtypes are looked at.
  return dtypeOf(op, op.outputs[Math.min(index, op.outputs.length - 1)], inputs as unknown as Tensor[], attrs)
}

/** The elements of a shape computation's result, such as a slice of a `Shape`. */
function computeElements(op: Op, inputs: Tensor[], attrs: Attrs, outputs: readonly Sketch[]): number[][] | undefined {
  const { kernel } = op.definition
  if (typeof kernel === 'object') return undefined
  if (kernel === 'view') return [integersOf(inputs[0])]
  const results = outputs.map(({ dtype, shape }) =>
    mannequin(dtype, shape as Shape, allocate(dtype, sizeOf(shape as Shape))),
  )
  try {
    divertingLaunches(undefined, () => kernel(inputs, results, attrs))
  } catch (error) {
    // A fault such as a division by zero is for the run to report.
    if (error instanceof TapescopeError) return undefined
    throw error
  }
  return results.map(integersOf)
}

function trial(op: Op, inputs: readonly Sketch[], attrs: Attrs, size: number): Sketch[] {
  const tensors = inputs.map((input, index) => trialInput(input, size, isSetting(op, inputs, index)))
  // A user's rule may read a setting, which is nothing for the recorder to keep.
  const shapes = unobserved(() => op.definition.shape(tensors, attrs))
  const outputs = shapes.map((shape, index) => ({ dtype: outputType(op, index, inputs, attrs), shape }))
  const isComputable =
    !op.definition.stateful && outputs.every(isShortList) && (op.name === 'Shape' || inputs.every(hasElements))
  const elements = isComputable ? computeElements(op, tensors, attrs, outputs) : undefined
  return elements === undefined ? outputs : outputs.map((output, index) => ({ ...output, elements: elements[index] }))
}

function isSetting(op: Op, inputs: readonly Sketch[], index: number): boolean {
  return op.inputs[declaredIndex(op, index, inputs.length)].host === true
}

/** What all the lists agree on, or undefined if they differ in length. */
function agreed(lists: readonly (readonly (number | null)[] | null | undefined)[]): (number | null)[] | undefined {
  const [first] = lists
  if (first == null || lists.some((list) => list?.length !== first.length)) return undefined
  return first.map((item, at) => (lists.every((list) => list![at] === item) ? item : null))
}

function knownNumbers(inputs: readonly Sketch[]): Set<number> {
  const lists = inputs.flatMap((input) => [
    input.shape!,
    input.value !== undefined && isShortList(input) ? integersOf(input.value) : (input.elements ?? []),
  ])
  return new Set(lists.flat().filter((size) => size !== null))
}

function byTrials(op: Op, inputs: readonly Sketch[], attrs: Attrs): Sketch[] | undefined {
  const fits: { size: number; outputs: Sketch[] }[] = []
  const attempt = (size: number): void => {
    try {
      fits.push({ size, outputs: trial(op, inputs, attrs, size) })
    } catch (error) {
      if (!(error instanceof TapescopeError)) throw error
    }
  }
  TRIAL_SIZES.forEach(attempt)
  const known = knownNumbers(inputs)
  // An unknown size may have to match a known one, as in a product.
  if (fits.length < 2) for (const size of known) if (size > 0 && !TRIAL_SIZES.includes(size)) attempt(size)
  return fits[0]?.outputs.map(({ dtype, shape }, index) => {
    if (fits.length === 1) {
      return { dtype, shape: shape!.map((size) => (size !== fits[0].size && known.has(size!) ? size : null)) }
    }
    const results = fits.map(({ outputs }) => outputs[index])
    const common = agreed(results.map((result) => result.shape)) ?? null
    return { dtype, shape: common, elements: agreed(results.map((result) => result.elements)) }
  })
}

/** Outputs of which only the dtypes are known, and the rank where an input spells the shape out. */
export function unknownOutputs(op: Op, inputs: readonly Sketch[], attrs: Attrs): Sketch[] {
  const { foreign } = op.definition
  if (foreign !== undefined) {
    const types = inputs.map(({ dtype }) => dtype)
    return foreign.outputTypes(types, attrs).map((dtype) => ({ dtype: dtype as DType, shape: null }))
  }
  const counted = op.outputs.at(-1)?.count
  const count = counted === undefined ? op.outputs.length : op.outputs.length - 1 + Number(attrs[counted] ?? 1)
  const spelled = op.listAt < 0 ? inputs[op.inputs.findIndex(({ name, host }) => host && SHAPE_INPUTS.has(name))] : null
  const rank = spelled?.shape?.length === 1 && isShortList(spelled) ? spelled.shape[0] : null
  return Array.from({ length: count }, (_, index) => ({
    dtype: outputType(op, index, inputs, attrs),
    shape: rank === null ? null : Array.from({ length: rank }, (_, axis) => sizeAt(spelled!, axis)),
  }))
}

function sizeAt({ value, elements }: Sketch, axis: number): number | null {
  const size = (value ? integersOf(value) : elements)?.[axis] ?? null
  return size !== null && size > 0 ? size : null
}

function hasShapeRule({ definition }: Op): boolean {
  return definition.hasShapeRule !== false
}

/** Sizes that are known clash in a broadcast whatever the others are, so 1 for those shows it. */
function checkKnownSizes(op: Op, inputs: readonly Sketch[], attrs: Attrs): void {
  if (op.definition.broadcasts && op.definition.jvp === 'elementwise') trial(op, inputs, attrs, 1)
}

/** The op's outputs. It throws if the inputs are known not to fit together. */
export function inferOutputs(op: Op, inputs: readonly Sketch[], attrs: Attrs): Sketch[] {
  if (!hasShapeRule(op) || inputs.some(({ shape }) => shape === null)) return unknownOutputs(op, inputs, attrs)
  const isUnlisted = (input: Sketch, index: number): boolean =>
    isSetting(op, inputs, index) && input.value === undefined && input.elements === undefined
  try {
    if (inputs.some(isUnlisted)) {
      // Made-up axes and sizes tell the rank and no more.
      const ranked = byTrials(op, inputs, attrs)?.map(({ dtype, shape }) => ({
        dtype,
        shape: shape && shape.map(() => null),
      }))
      return ranked ?? unknownOutputs(op, inputs, attrs)
    }
    if (inputs.every(({ shape, elements }) => isFullyKnown(shape) && !elements?.includes(null))) {
      return trial(op, inputs, attrs, 0)
    }
    const outputs = byTrials(op, inputs, attrs)
    if (outputs === undefined) checkKnownSizes(op, inputs, attrs)
    return outputs ?? unknownOutputs(op, inputs, attrs)
  } catch (error) {
    if (error instanceof ElementsNeeded) return unknownOutputs(op, inputs, attrs)
    throw error
  }
}
