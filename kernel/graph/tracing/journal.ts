import { badState } from '../../runtime/errors.ts'
import type { LeafKind, Recorder } from '../../runtime/hooks.ts'
import type { OpCall } from '../../runtime/op.ts'
import type { Tensor } from '../../runtime/tensor.ts'
import type { Variable } from '../../runtime/variable.ts'
import { pendingOf } from './symbolic.ts'

/** What a trace does with the runtime's reports. */
export interface JournalHost {
  created(tensor: Tensor, kind: LeafKind): void
  variableCreated(variable: Variable): void
  note(method: keyof Recorder, args: unknown[]): void
  /** The scopes that new nodes are named after. */
  readonly path: string[]
  /** The nodes come from another graph, and have their names already. */
  readonly isCopying: boolean
}

/** Spaces and punctuation that TensorFlow refuses. Without them, a tensor has the same name in an exported file. */
const UNPORTABLE = /[^\w./>\u0080-\uffff-]/g

/** A backward step is named after the node that it goes through. */
function stepName({ op, outputs }: OpCall): string {
  return `${pendingOf(outputs[0])?.endpoint.node.name ?? op.name}_grad`
}

/** Stands in for the recorder during a trace. `outer` is the real one, if there is one. */
export function journalFor(host: JournalHost, outer: Recorder | undefined): Recorder {
  const { path } = host
  const depths: number[] = []
  const open = (name: string): void => {
    depths.push(path.length)
    if (!host.isCopying) path.push(name)
  }
  const close = (): void => void path.splice(depths.pop() ?? 0)
  const passDepths: number[] = []
  const naming: Partial<Recorder> = {
    backwardStarted() {
      passDepths.push(depths.length)
      open('gradients')
    },
    backwardEnded() {
      // A step that failed was never ended.
      for (const depth = passDepths.pop() ?? 0; depths.length > depth;) close()
    },
    stepStarted: (call) => open(stepName(call)),
    stepEnded: close,
    updateStarted: () => open('update'),
    updateEnded: close,
  }
  const own: Partial<Recorder> = {
    op() {},
    created: (tensor, kind) => host.created(tensor, kind),
    readOut(tensor) {
      if (tensor.owner !== tensor) return
      throw badState(
        `The variable "${tensor.owner.name}" cannot be read into JavaScript while a function is being traced: the ` +
          'number would stay as it is now. Use the variable in ops, or read it outside the function.',
      )
    },
    variableCreated(variable, initial) {
      host.variableCreated(variable)
      outer?.variableCreated(variable, initial)
    },
    scopeStarted(name) {
      path.push(name.replaceAll(UNPORTABLE, '_'))
      outer?.scopeStarted(name)
    },
    scopeEnded() {
      path.pop()
      outer?.scopeEnded()
    },
  }
  // All else is kept as it comes, whatever the method, so that a new kind of report needs no change here.
  return new Proxy(own as Recorder, {
    get: (_, method: keyof Recorder) =>
      own[method] ??
      ((...args: unknown[]) => {
        host.note(method, args)
        ;(naming[method] as ((...all: unknown[]) => void) | undefined)?.(...args)
      }),
  })
}
