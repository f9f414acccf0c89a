import type { Shape } from '../../shared/shape.ts'
import { apply } from '../runtime/dispatch.ts'
import { invalid } from '../runtime/errors.ts'
import { setting } from '../runtime/leaves.ts'
import { ConvolutionPass, Kernel } from '../runtime/native/enums.ts'
import { launch, type Operand, shaped } from '../runtime/native/launch.ts'
import type { Op } from '../runtime/op.ts'
import { defineOp } from '../runtime/registry.ts'
import type { Tensor } from '../runtime/tensor.ts'
import { checkRank, checkShape, sizesOf } from './shape-rules.ts'
import { bilinearFormula, FLOAT, host, tex } from './signatures.ts'
import { slide, spatial, WINDOW_ATTRS, type WindowAttrs } from './window.ts'

type Convolution = WindowAttrs & { dilations: readonly number[] }

/** The filter's shape as the kernel takes it: [height, width, channels in a group, output channels]. */
type Grouping = (filter: Shape, channels: number) => Shape

const grouped: Grouping = (filter, channels) => {
  const groups = channels / filter[2]
  if (Number.isInteger(groups) && groups > 0 && filter[3] % groups === 0) return filter
  throw invalid(
    `the image has ${channels} channels, but the filter takes ${filter[2]}. Images are [batch, height, width, ` +
      'channels], and filters [height, width, channels in, channels out].',
  )
}

const depthwise: Grouping = ([height, width, inward, multiplier], channels) => {
  if (inward === channels && channels > 0) return [height, width, 1, channels * multiplier]
  throw invalid(
    `the image has ${channels} channels, but the filter, [height, width, channels, multiplier], takes ${inward}.`,
  )
}

/** A convolution and its two gradients. They are three views of one trilinear form, so each one's rules are the others. */
function convolutions(
  name: string,
  grouping: Grouping,
  symbol: string,
): [Op<Convolution>, Op<Convolution>, Op<Convolution>] {
  function plan(
    image: Shape,
    filter: Shape,
    attrs: Convolution,
  ): { filter: Shape; result: Shape; parameters: number[] } {
    checkRank('the filter', filter, 4)
    if (filter[0] === 0 || filter[1] === 0) throw invalid('the filter cannot have a height or width of 0.')
    const dilations = spatial('dilations', attrs.dilations)
    const { strides, paddingBefore, positions } = slide(
      image,
      dilations.map((rate, axis) => (filter[axis] - 1) * rate + 1),
      attrs,
    )
    const asGroups = grouping(filter, image[3])
    return {
      filter: asGroups,
      result: [image[0], ...positions, asGroups[3]],
      parameters: [...strides, ...dilations, ...paddingBefore],
    }
  }

  function run(pass: number, image: Tensor, weights: Tensor, result: Tensor, attrs: Convolution): void {
    const { filter, parameters } = plan(image.dims, weights.dims, attrs)
    const operands: Operand[] = [image, shaped(weights, filter), result]
    const written = pass === ConvolutionPass.Forward ? 2 : pass === ConvolutionPass.BackpropInput ? 0 : 1
    launch(Kernel.Convolution, operands.toSpliced(written, 1), [operands[written]], [pass, ...parameters])
  }

  const common = {
    outputs: { output: 'T' },
    types: { T: [...FLOAT, 'int32'] as const },
    attrs: { ...WINDOW_ATTRS, dilations: { type: 'list(int)', default: [1, 1, 1, 1] } as const },
    jvp: 'bilinear' as const,
  }
  const conv = (image: string, filter: string): string => tex`\operatorname{${symbol}}(${image}, ${filter})`
  const back = (result: string, filter: string): string => tex`\operatorname{${symbol}}^\top(${result}, ${filter})`
  const correlate = (image: string, result: string): string => tex`\operatorname{correlate}(${image}, ${result})`

  const forward: Op<Convolution> = defineOp<Convolution>({
    name,
    inputs: { input: 'T', filter: 'T' },
    ...common,
    shape: ([image, filter], attrs) => [plan(image.dims, filter.dims, attrs).result],
    kernel: ([image, filter], [result], attrs) => run(ConvolutionPass.Forward, image, filter, result, attrs),
    vjp: {
      input: (g, { inputs: [image, filter], attrs }) => apply(byInput, [setting(image.dims), filter, g], attrs),
      filter: (g, { inputs: [image, filter], attrs }) => apply(byFilter, [image, setting(filter.dims), g], attrs),
    },
    formula: bilinearFormula(conv('#0', '#1'), back('#g', '#1'), correlate('#0', '#g')),
  })

  const byInput: Op<Convolution> = defineOp<Convolution>({
    name: `${name}BackpropInput`,
    inputs: { input_sizes: host('int32'), filter: 'T', out_backprop: 'T' },
    ...common,
    shape([sizes, filter, result], attrs) {
      const image = sizesOf('the shape of the image', sizes, 4)
      checkShape('out_backprop', result, plan(image, filter.dims, attrs).result)
      return [image]
    },
    kernel: ([, filter, result], [image], attrs) => run(ConvolutionPass.BackpropInput, image, filter, result, attrs),
    vjp: {
      filter: (g, { inputs: [, filter, result], attrs }) => apply(byFilter, [g, setting(filter.dims), result], attrs),
      out_backprop: (g, { inputs: [, filter], attrs }) => apply(forward, [g, filter], attrs),
    },
    formula: bilinearFormula(back('#2', '#1'), null, correlate('#g', '#2'), conv('#g', '#1')),
  })

  const byFilter: Op<Convolution> = defineOp<Convolution>({
    name: `${name}BackpropFilter`,
    inputs: { input: 'T', filter_sizes: host('int32'), out_backprop: 'T' },
    ...common,
    shape([image, sizes, result], attrs) {
      const filter = sizesOf('the shape of the filter', sizes, 4)
      checkShape('out_backprop', result, plan(image.dims, filter, attrs).result)
      return [filter]
    },
    kernel: ([image, , result], [filter], attrs) => run(ConvolutionPass.BackpropFilter, image, filter, result, attrs),
    vjp: {
      input: (g, { inputs: [image, , result], attrs }) => apply(byInput, [setting(image.dims), g, result], attrs),
      out_backprop: (g, { inputs: [image], attrs }) => apply(forward, [image, g], attrs),
    },
    formula: bilinearFormula(correlate('#0', '#2'), back('#2', '#g'), null, conv('#0', '#g')),
  })

  return [forward, byInput, byFilter]
}

export const [Conv2D, Conv2DBackpropInput, Conv2DBackpropFilter] = convolutions('Conv2D', grouped, 'conv')

export const [DepthwiseConv2dNative, DepthwiseConv2dNativeBackpropInput, DepthwiseConv2dNativeBackpropFilter] =
  convolutions('DepthwiseConv2dNative', depthwise, 'depthwise')
