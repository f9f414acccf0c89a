import { DTYPES } from '../../../shared/dtype.ts'
import { sizeOf, stridesOf } from '../../../shared/shape.ts'
import { type Case, coordinatesOf, type Draw, INDICES, positionOf, sum, tabulate } from '../draw.ts'
import { blank, operand, valuesOf } from '../operands.ts'

/** A transposed, reversed, stepped or repeated view of a tensor, written to a dense one. */
export function copy(d: Draw): Case {
  const source = d.wild(d.pick(DTYPES), d.shape(undefined, 1))
  let offset = 0
  const axes = stridesOf(source.dims).map((stride, axis) => {
    const [size, step] = [source.dims[axis], d.pick([1, 1, 1, 1, 2, -1, 0])]
    if (step < 0) offset += (size - 1) * stride
    return { size: step === 2 ? size >> 1 : size, stride: step * stride }
  })
  const view = d.shuffled(axes)
  const dims = view.map(({ size }) => size)
  const triples = stridesOf(dims).flatMap((stride, axis) => [dims[axis], view[axis].stride, stride])
  const values = valuesOf(source)
  const element = (position: number) => {
    const coordinates = coordinatesOf(position, dims)
    return values[offset + sum(dims.length, (axis) => coordinates[axis] * view[axis].stride)]
  }
  const parameters = [dims.length, offset, 0, ...triples]
  const outputs = [blank(source.dtype, dims)]
  return { inputs: [source], outputs, parameters, expected: () => [tabulate(sizeOf(dims), element)] }
}

export function gather(d: Draw): Case {
  const [batch, outer, n, inner, k] = [d.short(), d.short(), d.long(1), d.long(), d.long()]
  const params = d.values(d.pick(DTYPES), [batch, outer, n, inner])
  const indices = operand(d.pick(INDICES), [batch, k], () => d.between(0, n - 1))
  const dims = [batch, outer, k, inner]
  const [values, rows] = [params, indices].map(valuesOf)
  const element = (position: number) => {
    const [b, o, i, column] = coordinatesOf(position, dims)
    return values[positionOf([b, o, rows[b * k + i], column], params.dims)]
  }
  const outputs = [blank(params.dtype, dims)]
  return { inputs: [params, indices], outputs, parameters: [], expected: () => [tabulate(sizeOf(dims), element)] }
}

/** Coordinates into `leading` axes, and the row that each names, or -1. */
function drawRows(d: Draw, leading: number[], k: number, below: number, above: number) {
  const coordinates = tabulate(k, () => leading.map((size) => d.between(-below, size - 1 + above)))
  const isInside = (point: number[]) => point.every((index, axis) => index >= 0 && index < leading[axis])
  const rows = coordinates.map((point) => (isInside(point) ? positionOf(point, leading) : -1))
  return { indices: operand(d.pick(INDICES), [k, leading.length], coordinates.flat()), rows }
}

export function gatherNd(d: Draw): Case {
  const [leading, k, inner, ignores] = [tabulate(d.short(), () => d.short(1)), d.long(), d.long(), d.flag()]
  const params = d.values(d.pick(DTYPES), [...leading, inner])
  const { indices, rows } = drawRows(d, leading, k, ignores, ignores)
  const values = valuesOf(params)
  const expected = () => [rows.flatMap((row) => tabulate(inner, (i) => (row < 0 ? 0 : values[row * inner + i])))]
  return { inputs: [params, indices], outputs: [blank(params.dtype, [k, inner])], parameters: [ignores], expected }
}

export function scatterNd(d: Draw): Case {
  const [leading, k, inner, dtype] = [tabulate(d.short(), () => d.short(1)), d.long(), d.long(), d.pick(DTYPES)]
  const [adds, policy, dims] = [d.flag(), d.between(0, 2), [...leading, inner]]
  const { indices, rows } = drawRows(d, leading, k, Number(policy > 0), Number(policy === 1))
  const [updates, base] = [d.values(dtype, [k, inner]), d.flag() ? [d.values(dtype, dims)] : []]
  const expected = () => {
    const out = valuesOf(base[0] ?? blank(dtype, dims))
    valuesOf(updates).forEach((value, i) => {
      const position = rows[Math.floor(i / inner)] * inner + (i % inner)
      if (position >= 0) out[position] = value + adds * out[position]
    })
    return [dtype === 'bool' ? out.map(Math.sign) : out]
  }
  return { inputs: [indices, updates, ...base], outputs: [blank(dtype, dims)], parameters: [adds, policy], expected }
}

export function oneHot(d: Draw): Case {
  const [dtype, dims] = [d.pick(DTYPES), d.shape(3)]
  const indices = operand(d.pick([...INDICES, 'uint8']), [dims[0], dims[2]], () => d.between(-1, dims[1]))
  const inputs = [indices, d.values(dtype, []), d.values(dtype, [])]
  const [hot, [on], [off]] = inputs.map(valuesOf)
  const element = (position: number) => {
    const [outer, i, inner] = coordinatesOf(position, dims)
    return hot[outer * dims[2] + inner] === i ? on : off
  }
  return { inputs, outputs: [blank(dtype, dims)], parameters: [], expected: () => [tabulate(sizeOf(dims), element)] }
}

export function bandPart(d: Draw): Case {
  const [x, below, above] = [d.wild(d.pick(DTYPES), d.shape(3)), d.between(-1, 4), d.between(-1, 4)]
  const keep = (value: number, position: number) => {
    const [, row, column] = coordinatesOf(position, x.dims)
    return (below < 0 || row - column <= below) && (above < 0 || column - row <= above) ? value : 0
  }
  const outputs = [blank(x.dtype, x.dims)]
  return { inputs: [x], outputs, parameters: [below, above], expected: () => [valuesOf(x).map(keep)] }
}
