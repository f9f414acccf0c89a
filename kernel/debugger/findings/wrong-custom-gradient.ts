// After `tf.checkGradients` has failed, checks each custom gradient on its own to find the one that is wrong.
import { isFloat } from '../../../shared/dtype.ts'
import { formatShape } from '../../../shared/shape.ts'
import { checkGradients, type GradientCheck } from '../../autodiff/check.ts'
import { add } from '../../ops/algebra.ts'
import { dispatch } from '../../runtime/dispatch.ts'
import type { GradientMismatch } from '../../runtime/hooks.ts'
import type { OpCall } from '../../runtime/op.ts'
import type { Tensor } from '../../runtime/tensor.ts'
import { aside } from '../aside.ts'
import type { Diagnosis } from './diagnosis.ts'
import type { Pass, Step } from './pass.ts'
import { number, onLine, siteOf, spoken } from './wording.ts'

/** One function may be called many times, and may be wrong for only some of its inputs. */
const MAX_CHECKS_FOR_A_SITE = 4

/** `tf.registerOp` gives its ops a kernel that computes in other ops. */
function isCustom({ op }: OpCall): boolean {
  return op.name === 'CustomGradient' || typeof op.definition.kernel === 'object'
}

interface RuleCheck extends GradientCheck {
  /** The rule was sent a gradient of 2, after it had passed with 1. */
  readonly isDoubled?: boolean
}

function checkedAlone(call: OpCall, tolerance: number | undefined): RuleCheck {
  const { forward, arity = call.inputs.length } = call.attrs as {
    forward?: (...inputs: Tensor[]) => Tensor
    arity?: number
  }
  const inputs = call.inputs.slice(0, arity)
  const floats = inputs.filter(({ dtype }) => isFloat(dtype))
  const run = (...moved: Tensor[]): Tensor => {
    let next = 0
    const all = inputs.map((input) => (isFloat(input.dtype) ? moved[next++] : input))
    return forward ? forward(...all) : dispatch(call.op, all, call.attrs)[0]
  }
  const check = aside(() => checkGradients(run, floats, { tolerance }))
  if (!check.ok || call.outputs[0].size > 1) return check
  // A result of one element is sent a gradient of 1, which hides a rule that forgets to multiply by it.
  const doubled = (...moved: Tensor[]): Tensor => {
    const result = run(...moved)
    return add(result, result)
  }
  return { ...aside(() => checkGradients(doubled, floats, { tolerance })), isDoubled: true }
}

function evidence({ worst, maxError }: Pick<GradientMismatch, 'worst' | 'maxError'>): string {
  if (worst === undefined) return ''
  const element = worst.index.length > 0 ? `element ${formatShape(worst.index)} of ` : ''
  const error = Number.isFinite(maxError) ? `, an error of ${number(100 * maxError)}% of the largest derivative` : ''
  return `For ${element}input ${worst.input} it gives ${number(worst.analytic)}, where finite differences give ${number(worst.numeric)}${error}.`
}

function diagnosisOf(pass: Pass, { call, contributions }: Step, check: RuleCheck): Diagnosis {
  const site = siteOf(call)
  const rule = contributions.length > 0 ? onLine(siteOf(contributions[0].raw), site) : ''
  const when = check.isDoubled ? ' when the incoming gradient is 2, although it does for 1' : ''
  return {
    kind: 'wrong-custom-gradient',
    op: call.op.name,
    site,
    sources: pass.namesOf(pass.connected),
    message: `The gradient rule of this ${spoken(call)} does not match its forward function${when}. ${evidence(check)}`,
    hint: `Derive the rule${rule && ` that ends${rule}`} again. It must return the incoming gradient times the derivative, for each input in order.`,
    tensor: call.outputs[0].id,
    isBackward: true,
  }
}

export function wrongCustomGradients(pass: Pass, mismatch: GradientMismatch): Diagnosis[] {
  const customs = pass.steps.filter(({ call }) => isCustom(call)).reverse()
  const checks = new Map<number, number>()
  const found = customs.flatMap((step) => {
    const site = siteOf(step.call)
    const count = checks.get(site) ?? 0
    if (count >= MAX_CHECKS_FOR_A_SITE) return []
    const check = checkedAlone(step.call, mismatch.givenTolerance)
    checks.set(site, check.ok ? count + 1 : Infinity)
    return check.ok ? [] : diagnosisOf(pass, step, check)
  })
  if (found.length > 0) return found
  // A straight-through estimator is a custom gradient too, and whoever checks one wants to hear where it differs.
  const stop = pass.calls.find(({ op }) => op.name === 'StopGradient')
  if (stop === undefined || !Number.isFinite(mismatch.maxError) || pass.gradients.includes(null)) return []
  return [
    {
      kind: 'wrong-custom-gradient',
      op: stop.op.name,
      site: siteOf(stop),
      sources: pass.namesOf(pass.connected),
      message: `The gradient does not match the function, and this \`stopGradient\` hides a part of it. ${evidence(mismatch)}`,
      hint: 'Remove the `stopGradient` if the true gradient is wanted. A straight-through estimator is meant to differ, and cannot be checked this way.',
      tensor: stop.outputs[0].id,
    },
  ]
}
