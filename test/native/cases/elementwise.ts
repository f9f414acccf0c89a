import { Distribution, MapOp, UpdateRule } from '../../../kernel/runtime/native/enums.ts'
import { type DType, DTYPES, isFloat, isInteger } from '../../../shared/dtype.ts'
import { sizeOf } from '../../../shared/shape.ts'
import { type Case, coordinatesOf, type Draw, FLOATS, NUMBERS, positionOf, tabulate } from '../draw.ts'
import { MAP_RULES } from '../map-rules.ts'
import { blank, operand, valuesOf } from '../operands.ts'

type MapName = keyof typeof MapOp

export const MAP_NAMES = Object.keys(MapOp) as MapName[]

const GIVES_BOOL = /^(Is|Logical|Equal|NotEqual|Less|Greater)/
const TAKES_INTEGERS =
  /^(Abs|Neg|Sign|Square|Round|Relu|Add|Sub|Mul|Floor.|Pow|Maximum|Minimum|Equal|NotEqual|Less|Greater|Clip)/

function dtypesOf(name: MapName): readonly DType[] {
  if (name.startsWith('Logical')) return ['bool']
  if (/^(Equal|NotEqual|Select)/.test(name)) return DTYPES
  return TAKES_INTEGERS.test(name) ? NUMBERS : FLOATS
}

export function map(d: Draw, name = d.pick(MAP_NAMES)): Case {
  const op = MapOp[name]
  const dtype = d.pick(dtypesOf(name))
  const dims = d.shape()
  const count = op < MapOp.AddV2 ? 1 : op < MapOp.SelectV2 ? 2 : 3
  const inputs = tabulate(count, (index) =>
    d.wild(name === 'SelectV2' && index === 0 ? 'bool' : dtype, d.squashed(dims)),
  )
  if (isInteger(dtype) && /^(Floor|Pow)/.test(name)) {
    const allowed = name === 'Pow' ? [0, 1, 2, 5] : dtype === 'uint8' ? [1, 2, 3] : [1, 2, 3, -1, -2]
    inputs[1] = operand(dtype, inputs[1].dims, () => d.pick(allowed))
  }
  const alpha = name.startsWith('Leaky') ? [d.pick([0.25, -1.5])] : []
  const expected = () => {
    const values = inputs.map(valuesOf)
    const element = (position: number) => {
      const coordinates = coordinatesOf(position, dims)
      const [x, y, z] = [...inputs.map((input, i) => values[i][positionOf(coordinates, input.dims)]), ...alpha]
      return Number(MAP_RULES[name](x, y, z))
    }
    return [tabulate(sizeOf(dims), element)]
  }
  const outputs = [blank(GIVES_BOOL.test(name) ? 'bool' : dtype, dims)]
  return { inputs, outputs, parameters: [op, ...alpha], expected }
}

export function cast(d: Draw): Case {
  const x = d.values(d.pick(DTYPES), d.shape())
  const dtype = d.pick(DTYPES)
  const least = dtype === 'uint8' && isFloat(x.dtype) ? 0 : -Infinity
  const convert = (value: number) =>
    dtype === 'bool' ? Number(value !== 0) : isFloat(dtype) ? value : Math.max(least, Math.trunc(value))
  const outputs = [blank(dtype, x.dims)]
  return { inputs: [x], outputs, parameters: [d.flag()], expected: () => [valuesOf(x).map(convert)] }
}

export function update(d: Draw): Case {
  const [dtype, dims, name] = [d.pick(FLOATS), d.shape(), d.pick(Object.keys(UpdateRule))]
  const [rate, decay, momentum, epsilon, flag] = [0.25, 0.75, 0.5, 0.125, d.flag()]
  const rules: Record<string, { settings: number[]; next: (...slots: number[]) => number[] }> = {
    GradientDescent: { settings: [rate], next: (w, g) => [w - rate * g] },
    Momentum: {
      settings: [rate, momentum, flag],
      next: (w, m, g) => {
        m = momentum * m + g
        return [w - rate * (flag ? g + momentum * m : m), m]
      },
    },
    RmsProp: {
      settings: [rate, decay, momentum, epsilon, flag],
      next: (w, ms, mg, mom, g) => {
        ms = decay * ms + (1 - decay) * g * g
        mg = decay * mg + (1 - decay) * g
        mom = momentum * mom + (rate * g) / Math.sqrt(ms + epsilon - flag * mg * mg)
        return [w - mom, ms, mg, mom]
      },
    },
    Adam: {
      settings: [rate, 0.9, 0.999, epsilon, 0.9 ** 3, 0.999 ** 3, decay],
      next: (w, m, v, g) => {
        m = 0.9 * m + 0.1 * g
        v = 0.999 * v + 0.001 * g * g
        const step = m / (1 - 0.9 ** 3) / (Math.sqrt(v / (1 - 0.999 ** 3)) + epsilon)
        return [w * (1 - rate * decay) - rate * step, m, v]
      },
    },
  }
  const { settings, next } = rules[name]
  const meanSquare = { RmsProp: 1, Adam: 2 }[name]
  const inputs = tabulate(next.length, (slot) =>
    slot === meanSquare ? operand(dtype, dims, () => d.between(5, 9)) : d.values(dtype, dims),
  )
  const outputs = tabulate(next.length - 1, () => blank(dtype, dims))
  const expected = () => {
    const values = inputs.map(valuesOf)
    const steps = tabulate(sizeOf(dims), (i) => next(...values.map((slot) => slot[i])))
    return outputs.map((_, slot) => steps.map((step) => step[slot]))
  }
  return { inputs, outputs, parameters: [UpdateRule[name as keyof typeof UpdateRule], ...settings], expected }
}

export function range(d: Draw): Case {
  const [dtype, n] = [d.pick(NUMBERS), d.long()]
  const inputs = [d.values(dtype, []), d.values(dtype, [])]
  const [start, delta] = inputs.map((input) => valuesOf(input)[0])
  return {
    inputs,
    outputs: [blank(dtype, [n])],
    parameters: [],
    expected: () => [tabulate(n, (i) => start + i * delta)],
  }
}

export function random(d: Draw): Case {
  const distribution = d.pick(Object.values(Distribution))
  const isInteger = distribution === Distribution.UniformInt
  const dtype = d.pick(isInteger ? (['int32', 'int64', 'uint8'] as const) : FLOATS)
  const inputs = isInteger ? [operand(dtype, [], [1]), operand(dtype, [], [d.between(2, 200)])] : []
  return { inputs, outputs: [blank(dtype, d.shape())], parameters: [distribution, d.between(0, 2 ** 52), d.short()] }
}
