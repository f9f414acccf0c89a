/** Tells which constants of a frozen graph were weights, and what to call them. */
import { isFloat } from '../../../shared/dtype.ts'
import type { NodeDef } from '../../runtime/protos/graph-def.ts'
import { dtypeFromProto } from '../../runtime/protos/types.ts'

/** Marks a constant that we exported in place of a variable. TensorFlow ignores attrs that start with `_`. */
export const WAS_VARIABLE = '_was_variable'

/** Ops that may stand between a weight and the op that uses it. */
const PASSES_ON = new Set(['Identity', 'Cast', 'Reshape', 'ExpandDims', 'Squeeze', 'Neg'])
/** Freezing names a weight after the op that read it. Before that come its layer and, often, its model. */
const FROZEN_NAME = /^(?:[^/]+\/)?([^/]+(?:\/.+)?)\/[^/]+\/ReadVariableOp(?:_\d+)?\/resource$/
const ROLES: readonly [op: RegExp, role: string][] = [
  [/MatMul|Conv|Einsum/, 'kernel'],
  [/^(Bias)?Add|^Sub$|^Unpack$/, 'bias'],
  [/^Mul$/, 'scale'],
  [/^Gather/, 'embeddings'],
]
const BATCH_NORM_ROLES = [undefined, 'scale', 'bias']

interface Use {
  readonly node: NodeDef
  readonly position: number
}

export class Weights {
  private readonly uses: Map<string, Use[]> = new Map()
  /** Whether freezing left its marks. If not, every float constant with an axis counts as a weight. */
  private readonly hasMarks: boolean
  /** What batch normalisation makes of its variance: the reciprocal root, and that times the scale. */
  private readonly gains: Set<string> = new Set()
  private readonly labelCounts: Map<string, number> = new Map()

  constructor(nodes: readonly NodeDef[]) {
    for (const node of nodes) {
      node.inputs.forEach((input, position) => {
        const uses = this.uses.get(input) ?? []
        this.uses.set(input, uses)
        uses.push({ node, position })
      })
    }
    const constants = nodes.filter((node) => node.op === 'Const')
    this.hasMarks = constants.some((node) => this.isMarked(node))
    for (const root of constants.flatMap((node) => this.rootOfVariance(node) ?? [])) {
      for (const { name } of [root, ...this.usesOf(root).map(({ node }) => node)]) this.gains.add(`${name}:0`)
    }
  }

  /** Whether an optimizer should update the constant. Moving means and variances are estimates, so it should not. */
  isTrainable(constant: NodeDef): boolean {
    const { dtype, tensorShape } = constant.attrs.get('value')?.tensor ?? {}
    if (!isFloat(dtypeFromProto(dtype) ?? 'bool')) return false
    if (constant.attrs.has(WAS_VARIABLE)) return constant.attrs.get(WAS_VARIABLE)!.b === true
    return (this.hasMarks ? this.isMarked(constant) : tensorShape?.dim !== undefined) && !this.isStatistic(constant)
  }

  /** What the debugger calls it: `dense/kernel` for `model/dense/Cast/ReadVariableOp/resource`. */
  labelOf(constant: NodeDef): string {
    const layer = FROZEN_NAME.exec(constant.name)?.[1]
    const use = this.finalUse(constant)
    if (layer === undefined || use === undefined) return constant.name
    const isFused = use.node.op.startsWith('FusedBatchNorm')
    const role = isFused ? BATCH_NORM_ROLES[use.position] : ROLES.find(([op]) => op.test(use.node.op))?.[1]
    const label = `${layer}/${role ?? 'weight'}`
    const earlier = this.labelCounts.get(label) ?? 0
    this.labelCounts.set(label, earlier + 1)
    return earlier === 0 ? label : `${label}_${earlier}`
  }

  private usesOf({ name }: NodeDef): readonly Use[] {
    return this.uses.get(`${name}:0`) ?? []
  }

  private isMarked(constant: NodeDef): boolean {
    if (constant.attrs.has(WAS_VARIABLE)) return true
    return this.usesOf(constant).some(
      ({ node: { op, name } }) => op === 'Identity' && (/ReadVariableOp(_\d+)?$/.test(name) || name.endsWith('/read')),
    )
  }

  /** The first op that computes with the constant. The walk is bounded, because the file may have a cycle. */
  private finalUse(constant: NodeDef): Use | undefined {
    const firstUse = (source: NodeDef): Use | undefined => this.usesOf(source).find(({ node }) => node.op !== 'Shape')
    let use = firstUse(constant)
    for (let hops = 0; hops < 8 && use?.position === 0 && PASSES_ON.has(use.node.op); hops++) use = firstUse(use.node)
    return use
  }

  /** The Rsqrt of `constant + epsilon`, if the constant is a vector that is used so. */
  private rootOfVariance(constant: NodeDef): NodeDef | undefined {
    const use = this.finalUse(constant)
    if (use?.position !== 0 || !use.node.op.startsWith('Add')) return undefined
    return this.usesOf(use.node).find(({ node }) => node.op === 'Rsqrt')?.node
  }

  private isStatistic(constant: NodeDef): boolean {
    const use = this.finalUse(constant)
    if (use === undefined) return false
    const { node, position } = use
    if (node.op.startsWith('FusedBatchNorm')) return position >= 3
    // The mean comes first in `mean * gain`, and the scale second in `root * scale`.
    const isMean = node.op === 'Mul' && position === 0 && this.gains.has(node.inputs[1])
    return isMean || this.rootOfVariance(constant) !== undefined
  }
}
