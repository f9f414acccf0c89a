import { ConvolutionPass, PoolOp } from '../../../kernel/runtime/native/enums.ts'
import { sizeOf } from '../../../shared/shape.ts'
import { type Case, coordinatesOf, type Draw, FLOATS, NUMBERS, sum, tabulate } from '../draw.ts'
import { blank, valuesOf } from '../operands.ts'

/** One spatial axis. Some windows hang over the far edge, and dilated ones may miss the image. */
function drawSlide(d: Draw, dilation: number, taps = d.between(1, 4)) {
  const [extent, stride, padding] = [
    d.between(1, 9) + (d.isLarge ? 12 : 0),
    d.pick([1, 1, 2, 3]),
    d.between(0, taps - 1),
  ]
  return { extent, taps, stride, dilation, padding, steps: Math.ceil(extent / stride) }
}

type Slide = ReturnType<typeof drawSlide>

/** For each pixel of the result, the taps that lie inside the image, and on which of its pixels. */
function windowsOf(batch: number, y: Slide, x: Slide) {
  return tabulate(batch * y.steps * x.steps, (position) => {
    const [image, stepY, stepX] = coordinatesOf(position, [batch, y.steps, x.steps])
    return tabulate(y.taps * x.taps, (tap) => {
      const row = stepY * y.stride + Math.floor(tap / x.taps) * y.dilation - y.padding
      const column = stepX * x.stride + (tap % x.taps) * x.dilation - x.padding
      const isInside = row >= 0 && row < y.extent && column >= 0 && column < x.extent
      return isInside ? [{ tap, pixel: (image * y.extent + row) * x.extent + column }] : []
    }).flat()
  })
}

export function convolution(d: Draw): Case {
  const [dtype, pass] = [d.pick(NUMBERS), d.pick(Object.values(ConvolutionPass))]
  const isPointwise = d.unit() < 0.15
  const [y, x] = tabulate(2, () => {
    const slide = drawSlide(d, d.pick([1, 1, 2, 3]), isPointwise ? 1 : undefined)
    return isPointwise ? { ...slide, stride: 1, steps: slide.extent } : slide
  })
  const some = () => (d.isLarge ? d.between(9, 24) : d.pick([1, 2, 3, 8, 17]))
  const [groups, inward, outward] = d.pick([
    [1, some(), some()],
    [1, some(), some()],
    [some(), 1, d.pick([1, 1, 3])],
    [d.between(2, 3), d.between(2, 5), some()],
  ])
  const [batch, channels, filters] = [d.isLarge ? d.between(5, 9) : d.short(), groups * inward, groups * outward]
  const tensors = [
    d.values(dtype, [batch, y.extent, x.extent, channels]),
    d.values(dtype, [y.taps, x.taps, inward, filters]),
    d.values(dtype, [batch, y.steps, x.steps, filters]),
  ]
  const written = [2, 0, 1][pass]
  // The sum of image × filter × result over all taps is linear in each, and each pass is its gradient for one of them.
  const expected = () => {
    const out = new Float64Array(sizeOf(tensors[written].dims))
    const [image, filter, result] = tensors.map(valuesOf)
    windowsOf(batch, y, x).forEach((window, step) => {
      for (const { tap, pixel } of window) {
        for (let k = 0; k < filters; k++) {
          for (let c = 0; c < inward; c++) {
            const i = pixel * channels + Math.floor(k / outward) * inward + c
            const f = (tap * inward + c) * filters + k
            const r = step * filters + k
            if (written === 0) out[i] += filter[f] * result[r]
            else if (written === 1) out[f] += image[i] * result[r]
            else out[r] += image[i] * filter[f]
          }
        }
      }
    })
    return [out]
  }
  return {
    inputs: tensors.filter((_, index) => index !== written),
    outputs: [blank(dtype, tensors[written].dims)],
    parameters: [pass, y.stride, x.stride, y.dilation, x.dilation, y.padding, x.padding],
    expected,
  }
}

export function pool(d: Draw): Case {
  const name = d.pick(Object.keys(PoolOp)) as keyof typeof PoolOp
  const dtype = d.pick(name.startsWith('Avg') ? FLOATS : NUMBERS)
  const [y, x, batch, channels] = [drawSlide(d, 1), drawSlide(d, 1), d.short(), d.long()]
  const image = d.wild(dtype, [batch, y.extent, x.extent, channels])
  const [like, result] = [d.values(dtype, image.dims), d.values(dtype, [batch, y.steps, x.steps, channels])]
  const inputs = { Max: [image], Avg: [image], AvgGrad: [result], MaxGrad: [image, result], MaxGradGrad: [image, like] }
  const { dims } = name === 'MaxGrad' || name === 'AvgGrad' ? image : result
  const expected = () => {
    const out = new Float64Array(sizeOf(dims))
    const [values, others, gradients] = [image, like, result].map(valuesOf)
    windowsOf(batch, y, x).forEach((window, step) => {
      for (let c = 0, r = step * channels; c < channels; c++, r++) {
        const places = window.map(({ pixel }) => pixel * channels + c)
        const largest = Math.max(...places.map((i) => values[i]))
        const winner = places.find((i) => Object.is(values[i], largest))!
        if (name === 'Max') out[r] = largest
        if (name === 'MaxGrad') out[winner] += gradients[r]
        if (name === 'MaxGradGrad') out[r] = others[winner]
        if (name === 'Avg') out[r] = sum(places.length, (i) => values[places[i]]) / places.length
        if (name === 'AvgGrad') for (const i of places) out[i] += gradients[r] / places.length
      }
    })
    return [out]
  }
  const parameters = [PoolOp[name], y.taps, x.taps, y.stride, x.stride, y.padding, x.padding]
  return { inputs: inputs[name], outputs: [blank(dtype, dims)], parameters, expected }
}
