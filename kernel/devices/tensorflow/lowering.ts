/** Turns a built-in op into a call of TensorFlow's. Nearly all are the op of the same name; the rest are here. */
import { isDeepStrictEqual } from 'node:util'
import { type DType, isInteger } from '../../../shared/dtype.ts'
import { sameShape, type Shape } from '../../../shared/shape.ts'
import { streamOf } from '../../ops/random.ts'
import { TapescopeError } from '../../runtime/errors.ts'
import type { Attrs, Op } from '../../runtime/op.ts'
import { type Argument, inputOf, type Step, type TensorFlowDevice } from './device.ts'
import { numbers } from './elements.ts'
import { attrDefOf } from './signature.ts'
import { UPDATES } from './updates.ts'

export type Lowering = (
  device: TensorFlowDevice,
  args: readonly Argument[],
  attrs: Attrs,
  shapes: readonly Shape[],
) => Step

/** TensorFlow's stateless twin, seeded from our streams, so that `tf.setSeed` and replays decide the numbers. */
function sampler(name: string, seedAt: number): Lowering {
  return (device, args, { seed, seed2, ...attrs }) => {
    const seeds = numbers(streamOf({ seed: seed as number, seed2: seed2 as number }), 'int64')
    return device.opStep(name, args.toSpliced(seedAt, 0, seeds), attrs)
  }
}

const ASCII_LETTERS = 'abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ'

/** TensorFlow reads an equation byte by byte. Ours may have spaces and any letters, and those of gradients do. */
const einsum: Lowering = (device, args, attrs) => {
  const given = (attrs.equation as string).replace(/\s/g, '')
  const letters = [...new Set(given.match(/\p{L}/gu))]
  if (letters.length > ASCII_LETTERS.length) {
    throw new TapescopeError('UNIMPLEMENTED', `TensorFlow takes at most ${ASCII_LETTERS.length} different letters.`)
  }
  return device.opStep('Einsum', args, {
    equation: given.replace(/\p{L}/gu, (it) => ASCII_LETTERS[letters.indexOf(it)]),
  })
}

const LOWERINGS: Readonly<Record<string, Lowering>> = {
  RandomUniform: sampler('StatelessRandomUniform', 1),
  RandomStandardNormal: sampler('StatelessRandomNormal', 1),
  TruncatedNormal: sampler('StatelessTruncatedNormal', 1),
  RandomUniformInt: sampler('StatelessRandomUniformInt', 1),
  Multinomial: sampler('StatelessMultinomial', 2),
  Einsum: einsum,
  ConcatV2: (device, args) =>
    args.length > 2 ? device.opStep('ConcatV2', args) : device.opStep('Identity', [args[0]]),
  // TensorFlow rounds integers to 0.
  Round: (device, args) => device.opStep(isInteger(args[0].dtype as DType) ? 'Identity' : 'Round', args),
  ...UPDATES,
}

/** Our gradient ops and ClipByValue broadcast, as forward mode needs. TensorFlow's do not. */
function needsEqualShapes({ name, definition }: Op): boolean {
  return definition.broadcasts === true && (name.endsWith('Grad') || name === 'ClipByValue')
}

function broadcast(device: TensorFlowDevice, argument: Argument, dims: Shape): Argument {
  return sameShape(inputOf(argument).dims, dims)
    ? argument
    : device.run('BroadcastTo', [argument, numbers(dims, 'int64')])[0]
}

/** Leaves out the attrs that TensorFlow's op lacks, provided that they ask for nothing. */
function sharedAttrs(device: TensorFlowDevice, op: Op, attrs: Attrs): Attrs {
  const def = device.definitionOf(op.name)
  const shared: Record<string, unknown> = {}
  for (const name in attrs) {
    if (attrDefOf(def, name) !== undefined) shared[name] = attrs[name]
    else if (!isDeepStrictEqual(attrs[name], op.definition.attrs![name].default)) {
      throw new TapescopeError('UNIMPLEMENTED', `TensorFlow's ${op.name} has no attr ${name}.`)
    }
  }
  return shared
}

export function lower(
  device: TensorFlowDevice,
  op: Op,
  args: readonly Argument[],
  attrs: Attrs,
  shapes: readonly Shape[],
): Step {
  if (Object.hasOwn(LOWERINGS, op.name)) return LOWERINGS[op.name](device, args, attrs, shapes)
  // TensorFlow's gradient kernels take this attr and then ignore it.
  if (op.name.startsWith('Depthwise') && (attrs.dilations as number[]).some((rate) => rate > 1)) {
    throw new TapescopeError('UNIMPLEMENTED', "TensorFlow's depthwise convolutions have no dilations.")
  }
  const fitted = needsEqualShapes(op) ? args.map((argument) => broadcast(device, argument, shapes[0])) : args
  return device.opStep(op.name, fitted, sharedAttrs(device, op, attrs))
}
