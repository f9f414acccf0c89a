/** Factories for ops that the engine's Map kernel computes one element at a time. */
import type { DType } from '../../shared/dtype.ts'
import type { OpFormula } from '../../shared/formula.ts'
import { Kernel, MapOp } from '../runtime/native/enums.ts'
import { launch } from '../runtime/native/launch.ts'
import type { Op, OpDefinition, VjpRule } from '../runtime/op.ts'
import { defineOp } from '../runtime/registry.ts'
import type { Tensor } from '../runtime/tensor.ts'
import { broadcastShape, firstShape } from './shape-rules.ts'
import { constantFormula, FLOAT, tex } from './signatures.ts'

type MapName = keyof typeof MapOp

export function mapKernel(name: MapName): OpDefinition['kernel'] {
  const parameters = [MapOp[name]]
  return (inputs, outputs) => launch(Kernel.Map, inputs, outputs, parameters)
}

function times(factor: string, local: string): string {
  if (local === '1') return factor
  if (local === '-1') return `-${factor}`
  const isSum = /^-| [-+] /.test(local.replace(/\{[^{}]*\}|\([^()]*\)|\[[^[\]]*\]/g, ''))
  return isSum ? tex`${factor} \cdot \left(${local}\right)` : tex`${factor} \cdot ${local}`
}

/** For an elementwise op, both modes multiply by the local derivative. */
export function elementwiseFormula(forward: string, ...local: (string | null)[]): OpFormula {
  const terms = local.flatMap((factor, index) => (factor === null ? [] : [times(`#t${index}`, factor)]))
  return {
    forward,
    local,
    backward: local.map((factor) => (factor === null ? null : times('#g', factor))),
    tangent: terms.join(' + ').replaceAll('+ -', '- '),
  }
}

/** A local derivative as TeX, and the rule that multiplies a gradient by it. */
type Derivative<Operands extends Tensor[]> = readonly [local: string, rule: (g: Tensor, ...values: Operands) => Tensor]

interface Options {
  readonly types?: readonly DType[]
  readonly inputs?: readonly string[]
  readonly output?: string
}

/** An op y = f(x). Without a derivative it passes no gradient. */
export function unary(
  name: MapName,
  forward: string,
  derivative: Derivative<[x: Tensor, y: Tensor]> | null,
  { types = FLOAT, inputs: [input] = ['x'], output = 'y' }: Options = {},
): Op {
  const rule: VjpRule = (g, { inputs, outputs }) => derivative![1](g, inputs[0], outputs[0])
  return defineOp({
    name,
    inputs: { [input]: 'T' },
    outputs: { [output]: 'T' },
    types: { T: types },
    shape: firstShape,
    kernel: mapKernel(name),
    vjp: derivative && { [input]: rule },
    jvp: 'elementwise',
    formula: derivative ? elementwiseFormula(forward, derivative[0]) : constantFormula(forward),
  })
}

type BinaryDerivative = Derivative<[x: Tensor, y: Tensor, z: Tensor]>

/** A broadcasting op z = f(x, y), with its derivatives by x and by y. */
export function binary(
  name: MapName,
  forward: string,
  derivatives: readonly [BinaryDerivative, BinaryDerivative] | null,
  { types = FLOAT, inputs: [first, second] = ['x', 'y'], output = 'z' }: Options = {},
): Op {
  const ruleOf = ([, rule]: BinaryDerivative): VjpRule => {
    return (g, { inputs, outputs }) => rule(g, inputs[0], inputs[1], outputs[0])
  }
  return defineOp({
    name,
    inputs: { [first]: 'T', [second]: 'T' },
    outputs: { [output]: 'T' },
    types: { T: types },
    shape: broadcastShape,
    kernel: mapKernel(name),
    broadcasts: true,
    vjp: derivatives && { [first]: ruleOf(derivatives[0]), [second]: ruleOf(derivatives[1]) },
    jvp: 'elementwise',
    formula: derivatives ? elementwiseFormula(forward, derivatives[0][0], derivatives[1][0]) : constantFormula(forward),
  })
}
