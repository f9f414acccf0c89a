/**
 * Tells the ops that only compute from those that a graph from a file must not run. Being stateless is not enough:
 * ReadFile is, and ImmutableConst and DebugIdentity take a path or a URL as an attr.
 */
import { dataTypeName } from '../../runtime/protos/types.ts'
import type { OpDef } from './protos.ts'

const EFFECT = 'with an effect'

/** Ops that their signatures do not give away. */
const BY_NAME: readonly [names: RegExp, hazard: string][] = [
  [/^(_|Xla|TPU)/, "of TensorFlow's internals"],
  [/^(Switch|Merge|Enter|Exit|NextIteration|LoopCond|ControlTrigger|FakeParam)$/, 'as control flow'],
  // They overwrite their input, which may be a variable's value.
  [/^Inplace/, EFFECT],
]

/** Why the op may do more than compute, as words to follow its name. */
export function hazardOf({ name, isStateful, inputArg = [], outputArg = [], attr = [] }: OpDef): string | undefined {
  const named = BY_NAME.find(([names]) => names.test(name))
  if (named !== undefined) return named[1]
  const args = [...inputArg, ...outputArg]
  if (isStateful || args.some((arg) => arg.isRef)) return EFFECT
  const opaque = args.map((arg) => dataTypeName(arg.type)).find((type) => /^(string|resource|variant)$/.test(type))
  if (opaque !== undefined) return `on ${opaque}`
  // A tensor may stand for any amount of memory.
  const open = attr.find(
    ({ type, allowedValues }) => /func|tensor/.test(type) || (/string/.test(type) && !allowedValues),
  )
  return open && `with the attr ${open.name}`
}
