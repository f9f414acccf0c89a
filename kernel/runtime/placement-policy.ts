/** What happens to an input that is not on its op's device. */
import { shortDeviceName } from '../../shared/device-name.ts'
import { onScopesAbandoned } from './abandon.ts'
import type { Device } from './device.ts'
import { describeValue, invalid } from './errors.ts'
import { runSynchronously } from './scope.ts'
import { type Tensor, typeOf } from './tensor.ts'

const POLICIES = ['explicit', 'warn', 'silent', 'silentForInt32'] as const

/** `'silent'` copies a misplaced input, `'warn'` says so too, `'explicit'` refuses, and `'silentForInt32'` copies only int32. */
export type PlacementPolicy = (typeof POLICIES)[number]

let policy: PlacementPolicy = 'silent'
onScopesAbandoned(() => (policy = 'silent'))

/** Runs `body` under a policy for inputs that are not on their op's device, and returns what `body` returns. */
export function withPlacement<T>(chosen: PlacementPolicy, body: () => T): T {
  if (!POLICIES.includes(chosen)) {
    throw invalid(`tf.withPlacement takes one of '${POLICIES.join("', '")}' first, but got ${describeValue(chosen)}.`)
  }
  const previous = policy
  policy = chosen
  try {
    return runSynchronously('tf.withPlacement', body)
  } finally {
    policy = previous
  }
}

/** Throws or warns as the policy has it, before an input is copied for an op. */
export function allowImplicitCopy(op: string, slot: number, input: Tensor, device: Device): void {
  check(
    input,
    device,
    (from, to) => `input ${slot}, ${typeOf(input)}, is on ${from}, but the op runs on ${to}`,
    `${op}: `,
  )
}

export function allowCopyToVariable(name: string, value: Tensor, device: Device): void {
  check(
    value,
    device,
    (from, to) => `Assigning to "${name}": the value is on ${from}, but the variable is on ${to}`,
    '',
  )
}

/** Dispatch puts the op before an error, and `prefix` does so for a warning. */
function check(input: Tensor, device: Device, describe: (from: string, to: string) => string, prefix: string): void {
  // Leaving a custom device is no copy between two physical ones, which is what policies are about.
  if (policy === 'silent' || input.home.claims !== undefined) return
  if (policy === 'silentForInt32' && input.dtype === 'int32') return
  const [from, to] = [shortDeviceName(input.home.name), shortDeviceName(device.name)]
  const misplaced = describe(from, to)
  if (policy === 'warn') console.warn(`${prefix}${misplaced}, so it is copied. Use to('${to}') to copy it once.`)
  else throw invalid(`${misplaced}, and the placement policy is '${policy}'. Copy it with to('${to}').`)
}
