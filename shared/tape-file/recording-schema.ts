// What version 1 accepts as a recording. A field that is added later must be optional here, with a default.
import { z } from 'zod'
import { RECORDED_DTYPES } from '../dtype.ts'
import { listAt, type Lists, NONE, Origin, Phase, type Recording } from '../recording/format.ts'
import { sizeOf } from '../shape.ts'

const MAX_RANK = 64
const MAX_FORMULA_LENGTH = 2000

export const index = z.int().nonnegative()
const indexOrNone = z.int().min(NONE)
/** zod's own number leaves out NaN and the infinities. */
export const anyNumber = z.custom<number>((it) => typeof it === 'number', 'expected a number')
export const int32s = z.custom<Int32Array>((it) => it instanceof Int32Array, 'expected an int32 column')
export const float32s = z.custom<Float32Array>((it) => it instanceof Float32Array, 'expected a float32 column')
export const float64s = z.custom<Float64Array>((it) => it instanceof Float64Array, 'expected a float64 column')
export const siteSchema = z.object({ source: z.string(), line: index, column: index })
export const shapeSchema = z
  .array(index)
  .max(MAX_RANK)
  .refine((shape) => Number.isSafeInteger(sizeOf(shape)), 'too many elements')

/** A field that may be missing, null or undefined, and reads as undefined then. */
export function absentOr<Schema extends z.ZodType>(schema: Schema): z.ZodType<z.output<Schema> | undefined> {
  return schema.nullish().transform((it) => it ?? undefined)
}

function columns<Name extends string>(...names: Name[]): z.ZodObject<Record<Name, typeof int32s>> {
  return z.object(Object.fromEntries(names.map((name) => [name, int32s])) as Record<Name, typeof int32s>)
}

const lists = columns('starts', 'items')
const tex = z.string().max(MAX_FORMULA_LENGTH)

const structure = z.object({
  id: index,
  strings: z.array(z.string()),
  sites: z.array(siteSchema),
  shapes: z.array(shapeSchema),
  opTypes: z.array(
    z.object({
      name: z.string(),
      inputs: z.array(z.string()),
      listAt: indexOrNone,
      formula: absentOr(
        z.object({
          forward: tex,
          backward: z.array(tex.nullable()),
          local: absentOr(z.array(tex.nullable())),
          tangent: tex,
        }),
      ),
    }),
  ),
  attrs: z.array(z.record(z.string(), z.union([z.boolean(), anyNumber, z.string(), z.array(anyNumber)]))),
  scopes: z.array(z.object({ name: z.string(), parent: indexOrNone, isTraced: z.boolean().optional() })),
  tapes: z.array(z.object({ kind: z.enum(['tape', 'accumulator']), name: absentOr(z.string()) })),
  values: columns('origin', 'producer', 'isEarlier', 'variable', 'name', 'site', 'dtype', 'shape', 'device').extend({
    tensor: float64s,
  }),
  ops: columns('type', 'phase', 'step', 'site', 'scope', 'device', 'attrs', 'ticks').extend({
    inputs: lists,
    outputs: lists,
    reason: absentOr(int32s),
    start: absentOr(int32s),
  }),
  passes: z.array(
    z.object({
      tape: index,
      within: indexOrNone,
      site: indexOrNone,
      targets: z.array(index),
      sources: z.array(index),
      seeds: z.array(z.object({ target: index, gradient: index })),
      gradients: absentOr(z.array(indexOrNone)),
    }),
  ),
  steps: columns('pass', 'op').extend({ cotangents: lists, contributions: lists }),
  contributions: columns('input', 'raw', 'value', 'total'),
  tangents: columns('tape', 'op').extend({ inputs: lists, outputs: lists }),
  taped: columns('tape', 'op'),
  spans: columns('tape', 'isOpen', 'site', 'at'),
  watches: columns('tape', 'value', 'tangent', 'site', 'at'),
  assignments: columns('value', 'from', 'isInitial', 'site', 'at'),
  readOuts: columns('value', 'site', 'at'),
  executions: absentOr(columns('op', 'device', 'start', 'ticks', 'outcome')),
  components: absentOr(columns('value', 'component')),
})

/** The least index that is allowed, and one more than the greatest. */
type Range = readonly [least: number, end: number]

function isWithin(indices: Iterable<number>, [least, end]: Range): boolean {
  for (const it of indices) if (it < least || it >= end) return false
  return true
}

function fits(column: Int32Array | Lists, rows: number, range: Range): boolean {
  if (column instanceof Int32Array) return column.length === rows && isWithin(column, range)
  const { starts, items } = column
  const isOrdered = starts.every((start, row) => (row === 0 ? start === 0 : start >= starts[row - 1]))
  return starts.length === rows + 1 && isOrdered && starts[rows] === items.length && isWithin(items, range)
}

/** The first column that has the wrong length, or that points at a row which does not exist. */
function strayColumn(recording: Recording): string | undefined {
  const { values, ops, steps, contributions, tangents, taped, spans, watches, assignments, readOuts, passes } =
    recording
  const { executions, components } = recording
  const row = ({ length }: { length: number }): Range => [0, length]
  const orNone = ([, end]: Range): Range => [NONE, end]
  const [value, op, step, tape] = [values.tensor, ops.type, steps.op, recording.tapes].map(row)
  const [text, site] = [row(recording.strings), orNone(row(recording.sites))]
  const [flag, signed, any, at]: Range[] = [
    [0, 2],
    [-Infinity, Infinity],
    [NONE, Infinity],
    [0, ops.type.length + 1],
  ]
  function check<Name extends string>(
    name: string,
    table: Record<NoInfer<Name>, Int32Array | Lists>,
    { length }: { length: number },
    ranges: Record<Name, Range>,
  ): string | undefined {
    const stray = (Object.keys(ranges) as Name[]).find((column) => !fits(table[column], length, ranges[column]))
    return stray && `${name}.${stray}`
  }
  const isPassWhole = (pass: Recording['passes'][number]): boolean =>
    isWithin([pass.tape], tape) &&
    isWithin([pass.within], orNone(step)) &&
    isWithin([pass.site], site) &&
    isWithin([...pass.targets, ...pass.sources, ...pass.seeds.flatMap((it) => [it.target, it.gradient])], value) &&
    (pass.gradients === undefined ||
      (pass.gradients.length === pass.sources.length && isWithin(pass.gradients, orNone(value))))
  return (
    check('values', values, values.tensor, {
      origin: row(Object.keys(Origin)),
      producer: orNone(op),
      isEarlier: flag,
      variable: any,
      name: orNone(text),
      site,
      dtype: row(RECORDED_DTYPES),
      shape: row(recording.shapes),
      device: text,
    }) ??
    check('ops', ops, ops.type, {
      type: row(recording.opTypes),
      phase: row(Object.keys(Phase)),
      step: orNone(step),
      site,
      scope: orNone(row(recording.scopes)),
      device: text,
      attrs: row(recording.attrs),
      ticks: signed,
      inputs: orNone(value),
      outputs: value,
    }) ??
    check('steps', steps, steps.op, {
      pass: row(passes),
      op,
      cotangents: orNone(value),
      contributions: row(contributions.input),
    }) ??
    check('contributions', contributions, contributions.input, {
      input: [0, Infinity],
      raw: value,
      value,
      total: value,
    }) ??
    check('tangents', tangents, tangents.op, { tape, op, inputs: orNone(value), outputs: orNone(value) }) ??
    check('taped', taped, taped.op, { tape, op }) ??
    check('spans', spans, spans.at, { tape, isOpen: flag, site, at }) ??
    check('watches', watches, watches.at, { tape, value, tangent: orNone(value), site, at }) ??
    check('assignments', assignments, assignments.at, { value, from: value, isInitial: flag, site, at }) ??
    check('readOuts', readOuts, readOuts.at, { value, site, at }) ??
    // A later release may know more reasons and outcomes.
    (ops.reason && check('ops', { reason: ops.reason }, ops.type, { reason: any })) ??
    (ops.start && check('ops', { start: ops.start }, ops.type, { start: signed })) ??
    (executions &&
      check('executions', executions, executions.op, {
        op,
        device: text,
        start: signed,
        ticks: signed,
        outcome: any,
      })) ??
    (components && check('components', components, components.value, { value, component: value })) ??
    (passes.every(isPassWhole) ? undefined : 'passes')
  )
}

/** The viewer follows inputs, scopes and contributions without looking, so they must lead somewhere and never in a circle. */
function brokenLink({ values, ops, steps, contributions, scopes }: Recording): string | undefined {
  if (!values.tensor.every(Number.isSafeInteger)) return 'a tensor has no id'
  if (scopes.some(({ parent }, row) => parent >= row)) return 'a scope lies inside itself or a later one'
  const isOutput = new Uint8Array(values.tensor.length)
  for (let op = 0; op < ops.type.length; op++) {
    let newest = -Infinity
    for (const input of listAt(ops.inputs, op)) if (input !== NONE) newest = Math.max(newest, values.tensor[input])
    for (const output of listAt(ops.outputs, op)) {
      if (values.tensor[output] <= newest) return 'an op has an output that is older than its input'
      if (values.producer[output] === op) isOutput[output] = 1
    }
  }
  if (values.producer.some((op, value) => op !== NONE && !isOutput[value]))
    return 'a value is no output of the op that made it'
  const sendsNowhere = (op: number, step: number): boolean =>
    listAt(steps.contributions, step).some((row) => (listAt(ops.inputs, op)[contributions.input[row]] ?? NONE) === NONE)
  return steps.op.some(sendsNowhere) ? 'a gradient leaves for an input that its op lacks' : undefined
}

export const recordingSchema: z.ZodType<Recording> = structure.transform((recording, context) => {
  const stray = strayColumn(recording)
  const message = stray === undefined ? brokenLink(recording) : `${stray} has the wrong length or points at no row`
  if (message !== undefined) context.addIssue({ code: 'custom', message })
  return recording
})
