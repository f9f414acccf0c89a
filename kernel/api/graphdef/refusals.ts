import { TapescopeError } from '../../runtime/errors.ts'
import type { NodeDef } from '../../runtime/protos/graph-def.ts'

const MAX_LISTED = 200

/** What to do about ops that come from a known cause. */
const ADVICE: readonly [ops: RegExp, advice: string][] = [
  [
    /^((Stateless)?(While|If|Case)|Enter|Exit|Merge|Switch|LoopCond|NextIteration|Tensor(List|Array)\w*)$/,
    'Loops and branches cannot be imported: build recurrent layers with unroll=True, and freeze with training=False.',
  ],
  [
    /^(Variable(V2)?|VarHandleOp|ReadVariableOp|Assign\w*|Resource\w+|(Stateful)?PartitionedCall)$/,
    'The graph is not frozen: pass it through convert_variables_to_constants_v2 first.',
  ],
]

/** Collects the nodes that cannot run, so that one error can name every op. */
export class Refusals {
  private readonly kinds: Map<string, { op: string; first: string; count: number }> = new Map()

  /** `detail` says what is wrong with this use of the op, if the op itself is known. */
  add({ op, name }: NodeDef, detail?: string): void {
    const title = detail === undefined ? op : `${op} ${detail}`
    const kind = this.kinds.get(title) ?? { op, first: name, count: 0 }
    kind.count++
    this.kinds.set(title, kind)
  }

  throwIfAny(): void {
    if (this.kinds.size === 0) return
    const lines = [...this.kinds]
      .sort(([a], [b]) => (a < b ? -1 : 1))
      .slice(0, MAX_LISTED)
      .map(([title, { first, count }]) => `  ${title}: '${first}'${count > 1 ? ` and ${count - 1} more` : ''}`)
    if (this.kinds.size > MAX_LISTED) lines.push(`  and ${this.kinds.size - MAX_LISTED} other ops`)
    const advice = ADVICE.filter(([ops]) => [...this.kinds.values()].some(({ op }) => ops.test(op)))
    const general =
      'With libtensorflow (see tapescope doctor), ops that only compute on numbers run there. ' +
      'An imported graph never runs one that could touch files or the network.'
    const message = ['The graph has ops that cannot run here:', ...lines, ...advice.map(([, text]) => text), general]
    throw new TapescopeError('UNIMPLEMENTED', message.join('\n'))
  }
}
