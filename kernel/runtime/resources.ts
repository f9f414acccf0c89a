/** Named state that outlives a call, such as a queue that ops share. */
import { onScopesAbandoned } from './abandon.ts'
import { badState, describeValue, invalid, TapescopeError } from './errors.ts'
import { queuedWork } from './runner.ts'
import { runSynchronously } from './scope.ts'

export interface ResourceOptions<Value> {
  /** Runs once, when the resource is freed. */
  readonly dispose?: (value: Value) => void
  /** Frees the resource when the outermost `tf.step` ends. */
  readonly perStep?: boolean
}

interface Resource {
  readonly value: unknown
  readonly perStep: boolean
  readonly dispose: () => void
}

const resources = new Map<string, Resource>()
let stepDepth = 0
onScopesAbandoned(() => (stepDepth = 0))

/**
 * The resource of this name, made by `create` if there is none. Everyone who uses the name shares it. Without `create`,
 * it must exist already.
 */
export function resource<Value>(name: string, create?: () => Value, options: ResourceOptions<Value> = {}): Value {
  if (typeof name !== 'string') throw invalid(`tf.resource takes a name first, but got ${describeValue(name)}.`)
  const existing = resources.get(name)
  if (existing !== undefined) return existing.value as Value
  const { dispose, perStep = false } = options
  if (create === undefined) {
    if (!perStep)
      throw badState(`The resource "${name}" was never made, or was destroyed. Pass a function that makes it.`)
    throw new TapescopeError('NOT_FOUND', `This step has no resource "${name}". Those of earlier steps are freed.`)
  }
  const value = runSynchronously('tf.resource', create)
  resources.set(name, { value, perStep, dispose: () => dispose?.(value) })
  return value
}

/** Frees a resource, and says whether there was one of that name. */
export function destroyResource(name: string): boolean {
  const existing = resources.get(name)
  resources.delete(name)
  existing?.dispose()
  return existing !== undefined
}

/** The newest go first, since they may use older ones. One that fails to dispose does not spare the others. */
function freeStepResources(): void {
  // A queued op of the user's may still need them.
  queuedWork.finish?.(true)
  const errors: unknown[] = []
  for (const [name, { perStep }] of [...resources].reverse()) {
    try {
      if (perStep) destroyResource(name)
    } catch (error) {
      errors.push(error)
    }
  }
  if (errors.length > 0) throw errors[0]
}

/** Runs `body` as a step, and returns what it returns. Steps nest, and the end of the outermost frees all per-step resources. */
export function step<T>(body: () => T): T {
  stepDepth++
  try {
    return runSynchronously('tf.step', body)
  } finally {
    if (--stepDepth === 0) freeStepResources()
  }
}

/** Waits for queued ops, and frees what the runtime keeps only for now, such as per-step resources. Variables and other resources survive. */
export function clearCaches(): void {
  queuedWork.finish?.(false)
  freeStepResources()
}
