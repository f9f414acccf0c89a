// Arguments that describe a tensor without belonging to a library, so that one case can run on two.

export class Sample {
  constructor(
    readonly values: any,
    readonly shape?: number[],
    readonly dtype?: string,
  ) {}
}

/** The arguments of one call. */
export type Call = unknown[]
/** The calls to make of each function. A dot leads into a namespace. */
export type Cases = Record<string, Call[]>

export const floats = (values: any) => new Sample(values, undefined, 'float32')
export const ints = (values: any) => new Sample(values, undefined, 'int32')
export const bools = (values: any) => new Sample(values, undefined, 'bool')

/** Irregular values within `scale` of `center`, without ties. They differ from one `phase` to another. */
export function wave(shape: number[], phase = 1, scale = 1, center = 0): Sample {
  const length = shape.reduce((size, count) => size * count, 1)
  const values = Array.from({ length }, (_, i) => center + scale * Math.sin(0.7 * phase * (i + 1) ** 2 + phase))
  return new Sample(values, shape, 'float32')
}

/** The argument with each sample in it replaced. */
export function realize(argument: any, make: (sample: Sample) => unknown): any {
  if (argument instanceof Sample) return make(argument)
  return Array.isArray(argument) ? argument.map((item) => realize(item, make)) : argument
}

export function argumentsFor(library: any, call: Call): any[] {
  return realize(call, ({ values, shape, dtype }) => library.tensor(values, shape, dtype))
}

export function lookUp(library: any, path: string): any {
  return path.split('.').reduce((owner, name) => owner?.[name], library)
}

/** The same calls for each of several functions. */
export function each(names: string, calls: Call[]): Cases {
  return Object.fromEntries(names.split(' ').map((name) => [name, calls]))
}
