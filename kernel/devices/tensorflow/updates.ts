/** The optimizers' fused steps, which return new values. TensorFlow's ops of the same names change variables instead. */
import { numbers } from './elements.ts'
import { type AddOp, castWire, type Wire } from './functions.ts'
import type { Lowering } from './lowering.ts'

type Arithmetic = Record<'plus' | 'minus' | 'times' | 'over', (x: Wire, y: Wire) => Wire> & { root: (x: Wire) => Wire }

/**
 * The rule gets the op's inputs, and then the numbers that `settings` makes of its attrs. These are arguments of the
 * function, so that a new learning rate makes no new function. Halves are computed in float32.
 */
function update(
  label: string,
  settings: (attrs: Readonly<Record<string, number>>) => number[],
  rule: (arithmetic: Arithmetic, values: readonly Wire[]) => Wire[],
): Lowering {
  return (device, args, attrs) => {
    const [{ dtype }] = args
    const wide = dtype === 'float64' ? 'float64' : 'float32'
    const constants = settings(attrs as Record<string, number>).map((value) => numbers(value, wide))
    return device.functionStep(label, [...args, ...constants], (add, parameters) => {
      const results = rule(
        arithmeticOf(add),
        parameters.map((wire) => castWire(add, wire, wide)),
      )
      return results.map((wire) => castWire(add, wire, dtype))
    })
  }
}

function arithmeticOf(add: AddOp): Arithmetic {
  const binary = (op: string) => (x: Wire, y: Wire) => add(op, [x, y])
  const [plus, minus, times, over] = ['AddV2', 'Sub', 'Mul', 'RealDiv'].map(binary)
  return { plus, minus, times, over, root: (x) => add('Sqrt', [x]) }
}

function momentum(isNesterov: boolean): Lowering {
  return update(
    isNesterov ? 'Nesterov' : 'Momentum',
    (attrs) => [attrs.lr, attrs.momentum],
    ({ plus, minus, times }, [weights, before, gradient, rate, kept]) => {
      const velocity = plus(times(kept, before), gradient)
      return [minus(weights, times(rate, isNesterov ? plus(times(kept, velocity), gradient) : velocity)), velocity]
    },
  )
}

function rmsProp(isCentered: boolean): Lowering {
  return update(
    isCentered ? 'CenteredRmsProp' : 'RmsProp',
    (attrs) => [attrs.lr, attrs.rho, 1 - attrs.rho, attrs.momentum, attrs.epsilon],
    ({ plus, minus, times, over, root }, [weights, ms, mg, mom, gradient, rate, kept, taken, inertia, epsilon]) => {
      const meanSquare = plus(times(kept, ms), times(taken, times(gradient, gradient)))
      const mean = plus(times(kept, mg), times(taken, gradient))
      const spread = isCentered ? minus(meanSquare, times(mean, mean)) : meanSquare
      const velocity = plus(times(inertia, mom), over(times(rate, gradient), root(plus(spread, epsilon))))
      return [minus(weights, velocity), meanSquare, mean, velocity]
    },
  )
}

const adam = update(
  'Adam',
  ({ lr, beta1, beta2, epsilon, beta1_power, beta2_power, weight_decay }) => [
    beta1,
    1 - beta1,
    beta2,
    1 - beta2,
    epsilon,
    lr / (1 - beta1_power),
    1 / (1 - beta2_power),
    1 - lr * weight_decay,
  ],
  ({ plus, minus, times, over, root }, [weights, m, v, gradient, ...settings]) => {
    const [kept1, taken1, kept2, taken2, epsilon, rate, unbias, shrink] = settings
    const first = plus(times(kept1, m), times(taken1, gradient))
    const second = plus(times(kept2, v), times(taken2, times(gradient, gradient)))
    const step = over(times(rate, first), plus(root(times(second, unbias)), epsilon))
    return [minus(times(weights, shrink), step), first, second]
  },
)

export const UPDATES: Readonly<Record<string, Lowering>> = {
  ApplyGradientDescent: update(
    'GradientDescent',
    ({ lr }) => [lr],
    ({ minus, times }, [weights, gradient, rate]) => [minus(weights, times(rate, gradient))],
  ),
  ApplyMomentum: (device, args, attrs, shapes) => momentum(attrs.use_nesterov as boolean)(device, args, attrs, shapes),
  ApplyRMSProp: (device, args, attrs, shapes) => rmsProp(attrs.centered as boolean)(device, args, attrs, shapes),
  ApplyAdam: adam,
}
