/** The ops that only TensorFlow has, as ops of ours. They have no shape rule and no gradient rule. */
import { isDType } from '../../../shared/dtype.ts'
import { Reason } from '../../../shared/recording/placement.ts'
import { invalid, TapescopeError } from '../../runtime/errors.ts'
import { hooks } from '../../runtime/hooks.ts'
import type { ArgumentInfo, AttrInfo, Attrs, Op, OpDefinition } from '../../runtime/op.ts'
import { currentPlacement, type Placement } from '../../runtime/placement.ts'
import type { AttrValue } from '../../runtime/protos/schema.ts'
import { dataTypeName } from '../../runtime/protos/types.ts'
import { type OpProvider, prepareOp } from '../../runtime/registry.ts'
import type { Tensor } from '../../runtime/tensor.ts'
import { allowedValues, attrFromProto, attrToProto } from './attrs.ts'
import { TensorFlowDevice } from './device.ts'
import { strings } from './elements.ts'
import { hazardOf } from './hazards.ts'
import { absenceAdvice, type Local, localIfAvailable } from './local.ts'
import type { ArgDef, OpDef } from './protos.ts'
import { attrDefOf, completeAttrs, lengthAttrOf, outputTypes } from './signature.ts'

/** A scope on one of TensorFlow's devices is obeyed. Otherwise the op goes to an input that cannot come to it. */
function place(local: Local, inputs: readonly Tensor[], scoped: Placement): Placement {
  const isAble = scoped.device instanceof TensorFlowDevice || scoped.device.claims !== undefined
  const bound = inputs.find((input) => !isDType(input.dtype))
  if (isAble && (scoped.reason !== Reason.Default || bound === undefined)) return scoped
  return bound ? { device: bound.home, reason: Reason.Operand } : { device: local.devices[0], reason: Reason.Fallback }
}

function stringTensor(local: Local, value: unknown): Tensor {
  const { device } = currentPlacement()
  const home = device instanceof TensorFlowDevice ? device : local.devices[0]
  const tensor = home.tensorOf(home.run('Identity', [strings(value)])[0])
  hooks.recorder?.created(tensor, 'data')
  return tensor
}

function describeArgument(arg: ArgDef): ArgumentInfo {
  const count = lengthAttrOf(arg)
  return { name: arg.name, type: arg.typeAttr ?? arg.typeListAttr ?? dataTypeName(arg.type), ...(count && { count }) }
}

function describeAttrs({ attr = [], inputArg = [] }: OpDef): AttrInfo[] {
  const inferred = new Set(inputArg.flatMap((arg) => [arg.typeAttr, arg.numberAttr, arg.typeListAttr]))
  return attr.map((def) => {
    const initial = def.defaultValue && def.type !== 'tensor' ? attrFromProto(def, def.defaultValue) : undefined
    const allowed = allowedValues(def)
    return {
      name: def.name,
      type: def.type as AttrInfo['type'],
      ...(initial !== undefined && { default: initial }),
      ...(allowed && { allowed }),
      inferred: inferred.has(def.name),
    }
  })
}

/** A node of a graph has attrs of the graph's own too, which are passed over. */
function attrsFrom(def: OpDef, encoded: ReadonlyMap<string, AttrValue>): Attrs {
  const given = (def.attr ?? []).filter(({ name }) => encoded.has(name))
  return Object.fromEntries(given.map((attr) => [attr.name, attrFromProto(attr, encoded.get(attr.name)!)]))
}

function encodeAttrs(def: OpDef, attrs: Attrs): Map<string, AttrValue> {
  return new Map(Object.entries(attrs).map(([name, value]) => [name, attrToProto(attrDefOf(def, name)!, value)]))
}

/** Names for the debugger. Dispatch knows of one list at most, so with any list they are all one. */
function argumentsOf(args: readonly ArgDef[] = [], listName: string): OpDefinition['inputs'] {
  if (args.some(lengthAttrOf)) return { [listName]: { type: 'float32', count: 'N' } }
  return Object.fromEntries(args.map(({ name }) => [name, 'float32']))
}

function makeOp(local: Local, def: OpDef): Op {
  const unable = (): never => {
    throw new TapescopeError('UNIMPLEMENTED', "only TensorFlow's devices have this op, such as TF_CPU:0.")
  }
  return prepareOp({
    name: def.name,
    inputs: argumentsOf(def.inputArg, 'inputs'),
    outputs: argumentsOf(def.outputArg, 'outputs'),
    hasShapeRule: false,
    shape: () => {
      throw invalid('its shapes are known only once it has run.')
    },
    kernel: { compute: unable },
    stateful: def.isStateful ?? false,
    foreign: {
      describe: () => ({
        inputs: (def.inputArg ?? []).map(describeArgument),
        outputs: (def.outputArg ?? []).map(describeArgument),
        attrs: describeAttrs(def),
      }),
      place: (inputs, scoped) => place(local, inputs, scoped),
      stringTensor: (value) => stringTensor(local, value),
      attrsFrom: (encoded) => attrsFrom(def, encoded),
      encodeAttrs: (inputTypes, attrs) => encodeAttrs(def, completeAttrs(def, inputTypes, attrs)),
      outputTypes: (inputTypes, attrs) => outputTypes(def, completeAttrs(def, inputTypes, attrs)),
      hazard: hazardOf(def),
    },
  })
}

const made = new Map<string, Op>()

export const tensorFlowOps: OpProvider = {
  find(name) {
    const known = made.get(name)
    if (known !== undefined) return known
    const local = localIfAvailable()
    const def = local?.ops.get(name)
    return def && made.set(name, makeOp(local!, def)).get(name)
  },
  names: () => [...(localIfAvailable()?.ops.keys() ?? [])],
  hint() {
    const advice = absenceAdvice()
    return advice && `TensorFlow's other ops need libtensorflow. ${advice}`
  },
}
