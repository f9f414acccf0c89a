import type { Shape } from '../../shared/shape.ts'
import { apply } from '../runtime/dispatch.ts'
import { invalid } from '../runtime/errors.ts'
import { setting } from '../runtime/leaves.ts'
import { Kernel, PoolOp } from '../runtime/native/enums.ts'
import { launch } from '../runtime/native/launch.ts'
import type { Op } from '../runtime/op.ts'
import { defineOp } from '../runtime/registry.ts'
import type { Tensor } from '../runtime/tensor.ts'
import { checkShape, sizesOf } from './shape-rules.ts'
import { FLOAT, host, linearFormula, NUMERIC, tex } from './signatures.ts'
import { slide, spatial, WINDOW_ATTRS, type WindowAttrs } from './window.ts'

type Pool = WindowAttrs & { ksize: readonly number[] }

const POOL = {
  outputs: { output: 'T' },
  types: { T: FLOAT },
  attrs: { ksize: { type: 'list(int)' } as const, ...WINDOW_ATTRS },
}

function pooledShape(image: Shape, attrs: Pool): Shape {
  const spans = spatial('ksize', attrs.ksize)
  const { positions } = slide(image, spans, attrs)
  if (attrs.explicit_paddings.slice(2, 6).some((amount, side) => amount >= spans[side >> 1])) {
    throw invalid(
      `the padding must be narrower than the ${spans.join('×')} window, or a window would hold nothing else.`,
    )
  }
  return [image[0], ...positions, image[3]]
}

function pool(code: number, image: Shape, inputs: readonly Tensor[], outputs: readonly Tensor[], attrs: Pool): void {
  const spans = spatial('ksize', attrs.ksize)
  const { strides, paddingBefore } = slide(image, spans, attrs)
  launch(Kernel.Pool, inputs, outputs, [code, ...spans, ...strides, ...paddingBefore])
}

const toMaxima = (values: string): string => tex`${values} \text{ sent to each window's maximum}`
const atMaxima = (values: string): string => tex`${values} \text{ at each window's maximum}`

// The first of a tie, in row-major order, takes the gradient.
export const MaxPool: Op<Pool> = defineOp<Pool>({
  name: 'MaxPool',
  inputs: { input: 'T' },
  ...POOL,
  types: { T: NUMERIC },
  shape: ([image], attrs) => [pooledShape(image.dims, attrs)],
  kernel: (inputs, outputs, attrs) => pool(PoolOp.Max, inputs[0].dims, inputs, outputs, attrs),
  vjp: { input: (g, { inputs: [x], outputs: [y], attrs }) => apply(MaxPoolGrad, [x, y, g], attrs) },
  jvp: ([tangent], { inputs: [x], outputs: [y], attrs }) => [apply(MaxPoolGradGrad, [x, y, tangent!], attrs)],
  formula: { forward: tex`\max_\text{window} #0`, backward: [toMaxima('#g')], tangent: atMaxima('#t0') },
})

export const MaxPoolGrad: Op<Pool> = defineOp<Pool>({
  name: 'MaxPoolGrad',
  inputs: { orig_input: 'T', orig_output: 'T', grad: 'T' },
  ...POOL,
  shape([image, ...pooled], attrs) {
    for (const tensor of pooled) checkShape('each of orig_output and grad', tensor, pooledShape(image.dims, attrs))
    return [image.dims]
  },
  kernel: ([image, , g], outputs, attrs) => pool(PoolOp.MaxGrad, image.dims, [image, g], outputs, attrs),
  vjp: { grad: (g, { inputs, attrs }) => apply(MaxPoolGradGrad, inputs.with(2, g), attrs) },
  jvp: 'linear',
  formula: linearFormula(toMaxima('#2'), null, null, atMaxima('#g')),
})

export const MaxPoolGradGrad: Op<Pool> = defineOp<Pool>({
  name: 'MaxPoolGradGrad',
  inputs: { orig_input: 'T', orig_output: 'T', grad: 'T' },
  ...POOL,
  shape([image, pooled, g], attrs) {
    checkShape('orig_output', pooled, pooledShape(image.dims, attrs))
    checkShape('grad', g, image.dims)
    return [pooled.dims]
  },
  kernel: ([image, , g], outputs, attrs) => pool(PoolOp.MaxGradGrad, image.dims, [image, g], outputs, attrs),
  vjp: { grad: (g, { inputs, attrs }) => apply(MaxPoolGrad, inputs.with(2, g), attrs) },
  jvp: 'linear',
  formula: linearFormula(atMaxima('#2'), null, null, toMaxima('#g')),
})

const averaged = (values: string): string => tex`\frac{1}{n} \sum_\text{window} ${values}`
const shared = (values: string): string => tex`\frac{${values}}{n} \text{ sent to each element of the window}`

export const AvgPool: Op<Pool> = defineOp<Pool>({
  name: 'AvgPool',
  inputs: { value: 'T' },
  ...POOL,
  shape: ([image], attrs) => [pooledShape(image.dims, attrs)],
  kernel: (inputs, outputs, attrs) => pool(PoolOp.Avg, inputs[0].dims, inputs, outputs, attrs),
  vjp: { value: (g, { inputs: [x], attrs }) => apply(AvgPoolGrad, [setting(x.dims), g], attrs) },
  jvp: 'linear',
  formula: linearFormula(averaged('#0'), shared('#g')),
})

export const AvgPoolGrad: Op<Pool> = defineOp<Pool>({
  name: 'AvgPoolGrad',
  inputs: { orig_input_shape: host('int32'), grad: 'T' },
  ...POOL,
  shape([sizes, g], attrs) {
    const image = sizesOf('the shape of the image', sizes, 4)
    checkShape('grad', g, pooledShape(image, attrs))
    return [image]
  },
  kernel: ([, g], outputs, attrs) => pool(PoolOp.AvgGrad, outputs[0].dims, [g], outputs, attrs),
  vjp: { grad: (g, { attrs }) => apply(AvgPool, [g], attrs) },
  jvp: 'linear',
  formula: linearFormula(shared('#1'), null, averaged('#g')),
})
