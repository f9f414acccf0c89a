/** Notes on the points where an op has no one derivative, and on forms that overflow. */
import { NONE } from '../format.ts'
import { isAllFinite, type Summary } from '../summary.ts'
import type { Evidence, Note, Setting } from './setting.ts'

interface Scene {
  readonly setting: Setting
  readonly op: number
  readonly name: string
  readonly inputs: readonly number[]
  readonly evidence: Evidence
  /** Of the first input. */
  readonly x: Summary
}

const STEP_FUNCTIONS = /^(Floor|Ceil|Round|FloorDiv|ArgMax|ArgMin|(Less|Greater)(Equal)?|(Not)?Equal)$/
const SQUARING = /^(Square|SquaredDifference|Pow|Mul)$/
const LABEL_SLACK = 0.01

/** As in `3 elements of x are`. */
function counted({ setting, inputs, x }: Scene, count: number): string {
  const name = setting.code(inputs[0])
  if (x.size === 1) return `${name} is`
  return count === 1 ? `1 element of ${name} is` : `${count.toLocaleString('en-US')} elements of ${name} are`
}

/** The raw names of the ops that made a value's inputs. */
function makersBehind({ history }: Setting, value: number): string[] {
  const op = history.recording.values.producer[value]
  return op === NONE ? [] : [...history.inputsOf(op)].filter((it) => it !== NONE).map((it) => history.makerOf(it))
}

function isSumOfSquares(setting: Setting, value: number): boolean {
  const { history } = setting
  if (/^(Reshape|Squeeze)$/.test(history.makerOf(value)))
    return isSumOfSquares(setting, setting.inputsOf(setting.opOf(value))[0])
  return /^(Sum|Mean)$/.test(history.makerOf(value)) && makersBehind(setting, value).some((it) => SQUARING.test(it))
}

function* tie({ setting, name, inputs, evidence: { ties } }: Scene): Generator<Note> {
  if (!ties) return
  const text = `The two are equal in ${ties === 1 ? 'one place' : `${ties.toLocaleString('en-US')} places`}. ${name} gives a tie wholly to its first argument, ${setting.code(inputs[0])}, so the order of the arguments changes the gradient.`
  yield { topic: 'tie', text }
}

function* pole(scene: Scene): Generator<Note> {
  const { setting, name, inputs, x } = scene
  if (x.zeros > 0 && name === 'Sqrt' && isSumOfSquares(setting, inputs[0])) {
    const text = `${counted(scene, x.zeros)} 0. A 2-norm or a standard deviation has no slope there, and its gradient is NaN. Add an epsilon under the root.`
    yield { topic: 'norm-at-zero', text }
  } else if (x.zeros > 0) {
    const arriving = name === 'Sqrt' ? 'Only an arriving 0 stays 0.' : 'Even an arriving 0 becomes NaN.'
    yield {
      topic: 'pole',
      text: `${counted(scene, x.zeros)} 0, where the derivative of ${name} is infinite. ${arriving}`,
    }
  }
  if (x.min < 0 && name !== 'Reciprocal')
    yield { topic: 'domain', text: `${name} of a negative number is NaN, and ${setting.code(inputs[0])} goes below 0.` }
}

function* unfused({ setting, inputs: [input] }: Scene): Generator<Note> {
  const maker = setting.history.makerOf(input)
  const behind = makersBehind(setting, input).includes('Exp') ? maker : undefined
  const fused =
    { Softmax: 'logSoftmax', Sigmoid: 'logSigmoid', Exp: 'softplus' }[maker] ??
    { AddV2: 'softplus', Sum: 'logSumExp' }[behind ?? '']
  // The library's own logSumExp subtracts the maximum first.
  const exponent = setting.inputsOf(setting.opOf(input))[0]
  if (fused === undefined || (behind === 'Sum' && makersBehind(setting, exponent).includes('Sub'))) return
  const text = `Written this way, it overflows or takes the log of 0 once the input is large, and the gradient is NaN. \`tf.${fused}\` gives the same safely.`
  yield { topic: 'unfused', text }
}

function* power(scene: Scene): Generator<Note> {
  const { setting, op, inputs, evidence, x } = scene
  const exponent = evidence.summary(inputs[1])
  if (x.zeros > 0 && exponent !== undefined && exponent.min < 1) {
    const text = `${counted(scene, x.zeros)} 0. There the slope by the base is NaN for an exponent of 0, and infinite for others below 1.`
    yield { topic: 'power-of-zero', text }
  }
  if (x.min <= 0 && setting.history.contributionOf(op, 1) !== NONE) {
    yield {
      topic: 'log-of-base',
      text: 'The slope by the exponent has the log of the base in it. Where the base is 0 or less, that counts as 0.',
    }
  }
}

function* product(scene: Scene): Generator<Note> {
  const text = `${counted(scene, scene.x.zeros)} 0. The gradient is exact: a single 0 gets the product of the others, which then get 0 from it. TensorFlow's cumprod differs here.`
  if (scene.x.zeros > 0) yield { topic: 'product-with-zero', text }
}

function* untaken({ setting, op, inputs, evidence }: Scene): Generator<Note> {
  const { history } = setting
  const isSpoilt = (value: number): boolean => {
    const summary = evidence.summary(value)
    return summary !== undefined && !isAllFinite(summary)
  }
  const branch = inputs.find((input, position) => {
    if (position === 0 || history.contributionOf(op, position) === NONE) return false
    const sent = history.contributionOf(setting.opOf(input), 0)
    return isSpoilt(input) || (sent !== NONE && isSpoilt(history.recording.contributions.value[sent]))
  })
  if (branch === undefined) return
  const text = `\`where\` sends 0 down the branch that it did not take, and 0 × Inf is NaN. Hiding the bad elements of ${setting.code(branch)} is not enough: replace those of its input with a second \`where\`.`
  yield { topic: 'untaken-branch', text }
}

function* labels({ setting, inputs, evidence }: Scene): Generator<Note> {
  const sum = evidence.summary(inputs[1])?.sum
  const [rows] = setting.history.shapeOf(inputs[1])
  if (sum === undefined || rows === 0 || Math.abs(sum / rows - 1) <= LABEL_SLACK) return
  const text = `A row of labels sums to ${Number((sum / rows).toPrecision(3))} on average, not 1. The gradient is the true one, softmax · Σ labels − labels. TensorFlow's is softmax − labels.`
  yield { topic: 'labels-not-normalized', text }
}

const NOTES: ReadonlyMap<string, readonly ((scene: Scene) => Generator<Note>)[]> = new Map(
  Object.entries({
    Maximum: [tie],
    Minimum: [tie],
    Sqrt: [pole],
    Rsqrt: [pole],
    Reciprocal: [pole],
    Log: [pole, unfused],
    Log1p: [unfused],
    Pow: [power],
    Prod: [product],
    Cumprod: [product],
    SelectV2: [untaken],
    SoftmaxCrossEntropyWithLogits: [labels],
  }),
)

export function* kinkNotes(setting: Setting, value: number, evidence: Evidence): Generator<Note> {
  const { history } = setting
  const op = history.recording.values.producer[value]
  const inputs = setting.inputsOf(op)
  if (!inputs.some((input) => setting.is('fromSource', input) || history.tangentOf(input) !== NONE)) return
  const name = history.makerOf(value)
  if (STEP_FUNCTIONS.test(name))
    yield {
      topic: 'step-function',
      text: `${name} is a step function with no gradient at all: a path through it alone gives null, not 0.`,
    }
  if (name === 'Sign')
    yield {
      topic: 'step-function',
      text: 'Sign passes a gradient of 0. Other step functions, such as floor and round, give null.',
    }
  const x = evidence.summary(inputs[0])
  if (x !== undefined)
    for (const notes of NOTES.get(name) ?? []) yield* notes({ setting, op, name, inputs, evidence, x })
}
