/** Fits a call to an `OpDef`: splits the flattened inputs among its arguments, and infers the type and count attrs. */
import { isDeepStrictEqual } from 'node:util'
import { describeValue, invalid, TapescopeError } from '../../runtime/errors.ts'
import type { Attrs } from '../../runtime/op.ts'
import { dataTypeName } from '../../runtime/protos/types.ts'
import { attrFromProto, attrToProto, describeAttr } from './attrs.ts'
import type { ArgDef, AttrDef, OpDef } from './protos.ts'

/** More outputs than any op can sensibly have. A count attr decides how much room is made for them. */
const MAX_OUTPUTS = 2 ** 20

export function attrDefOf(def: OpDef, name: string): AttrDef | undefined {
  return def.attr?.find((attr) => attr.name === name)
}

/** The attr that gives the length of a list argument. */
export function lengthAttrOf(arg: ArgDef): string | undefined {
  return arg.numberAttr ?? arg.typeListAttr
}

function valueOf(def: OpDef, attrs: Attrs, name: string): unknown {
  if (attrs[name] !== undefined) return attrs[name]
  const attr = attrDefOf(def, name)!
  return attr.defaultValue && attrFromProto(attr, attr.defaultValue)
}

function lengthIn(def: OpDef, name: string, value: unknown): number {
  attrToProto(attrDefOf(def, name)!, value)
  const length = Array.isArray(value) ? value.length : Number(value)
  if (length >= 0 && length <= MAX_OUTPUTS) return length
  throw invalid(`the attr ${name} must be from 0 to ${MAX_OUTPUTS}, but is ${length}.`)
}

/** How many of the inputs each argument takes. */
function inputLengths(def: OpDef, count: number, given: Attrs): number[] {
  const args = def.inputArg ?? []
  const open = new Set<string>()
  const lengths = args.map((arg) => {
    const name = lengthAttrOf(arg)
    if (name === undefined) return 1
    if (given[name] !== undefined) return lengthIn(def, name, given[name])
    open.add(name)
    return 0
  })
  const spare = count - lengths.reduce((total, length) => total + length, 0)
  if (spare === 0) return lengths
  if (spare > 0 && open.size > 1) {
    throw invalid(`has several lists of inputs. Say where they end with the attrs ${[...open].join(', ')}.`)
  }
  const isOpen = (arg: ArgDef): boolean => open.has(lengthAttrOf(arg) ?? '')
  const each = spare / args.filter(isOpen).length
  if (each > 0 && Number.isInteger(each)) return args.map((arg, index) => (isOpen(arg) ? each : lengths[index]))
  const names = args.map((arg) => (lengthAttrOf(arg) === undefined ? arg.name : `...${arg.name}`))
  throw invalid(`takes the inputs (${names.join(', ')}), which ${count} tensor${count === 1 ? '' : 's'} cannot fill.`)
}

function checkGiven(def: OpDef, given: Attrs): void {
  if ([...(def.inputArg ?? []), ...(def.outputArg ?? [])].some((arg) => arg.isRef)) {
    throw new TapescopeError(
      'UNIMPLEMENTED',
      'works on reference tensors, which exist only inside TensorFlow 1 graphs.',
    )
  }
  for (const name in given) {
    if (given[name] === undefined || attrDefOf(def, name) !== undefined) continue
    const known = (def.attr ?? []).map((attr) => attr.name)
    throw invalid(`has no attr ${name}. ${known.length > 0 ? `Its attrs are ${known.join(', ')}` : 'It takes none'}.`)
  }
}

/** The given attrs and the inferred ones. Those that are left to their defaults are absent. */
export function completeAttrs(def: OpDef, inputTypes: readonly string[], given: Attrs): Attrs {
  checkGiven(def, given)
  const attrs: Record<string, unknown> = {}
  for (const name in given) if (given[name] !== undefined) attrs[name] = given[name]
  const infer = (name: string, value: number | string | string[], arg: ArgDef): void => {
    attrs[name] ??= value
    if (attrs[name] === value || isDeepStrictEqual(attrs[name], value)) return
    throw invalid(`the attr ${name} is ${describeValue(attrs[name])}, but input ${arg.name} makes it ${String(value)}.`)
  }
  let start = 0
  for (const [index, length] of inputLengths(def, inputTypes.length, given).entries()) {
    const arg = def.inputArg![index]
    const types = inputTypes.slice(start, (start += length))
    if (arg.numberAttr !== undefined) infer(arg.numberAttr, length, arg)
    if (arg.typeListAttr !== undefined) infer(arg.typeListAttr, types, arg)
    for (const type of types) {
      if (arg.typeAttr !== undefined) infer(arg.typeAttr, type, arg)
      else if (arg.type !== undefined && type !== dataTypeName(arg.type)) {
        throw invalid(`input ${arg.name} must be ${dataTypeName(arg.type)}, but is ${type}.`)
      }
    }
  }
  const missing = def.attr?.find(({ name, defaultValue }) => attrs[name] === undefined && defaultValue === undefined)
  if (missing === undefined) return attrs
  throw new TapescopeError('NOT_FOUND', `the attr ${missing.name} is required: ${describeAttr(missing)}.`)
}

/** The dtype of each flattened output, given all the attrs. */
export function outputTypes(def: OpDef, attrs: Attrs): string[] {
  const types: string[] = []
  for (const { type, typeAttr, numberAttr, typeListAttr } of def.outputArg ?? []) {
    const lengthAttr = numberAttr ?? typeListAttr
    const lengthValue = lengthAttr && valueOf(def, attrs, lengthAttr)
    const length = lengthAttr === undefined ? 1 : lengthIn(def, lengthAttr, lengthValue)
    const common = typeAttr === undefined ? dataTypeName(type) : (valueOf(def, attrs, typeAttr) as string)
    for (let index = 0; index < length; index++) types.push(typeListAttr ? (lengthValue as string[])[index] : common)
  }
  return types
}
