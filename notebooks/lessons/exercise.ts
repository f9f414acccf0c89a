// Marks the lessons' exercises. A wrong answer is reported and never thrown, so "Run all" reaches the end.
import * as tf from 'tapescope'

class NotYet extends Error {}

/** Runs the tests, and prints either that they all hold or what to look at next. */
export function check(tests: () => void): void {
  try {
    tests()
    console.log('✓ Solved.')
  } catch (error) {
    if (error instanceof NotYet) console.log(`Not yet. ${error.message}`)
    else if (error instanceof Error) console.log(`Not yet. Your code threw an error: ${error.message}`)
    else throw error
  }
}

/** Ends the check with this advice, unless the condition holds. */
export function insist(condition: boolean, advice: string): asserts condition {
  if (!condition) throw new NotYet(advice)
}

const rounded = (value: number): number => Number(value.toPrecision(4))

/** Ends the check unless the shapes are the same and each element is right to about three digits. */
export function insistClose(
  what: string,
  actual: tf.Tensor | number | null | undefined,
  expected: tf.Tensor | number | number[],
  advice: string,
): void {
  insist(actual != null, `${what} is ${actual === null ? 'null' : 'missing'}. ${advice}`)
  const [given, wanted] = [actual, expected].map((value) => (value instanceof tf.Tensor ? value : tf.tensor(value)))
  const [givenShape, wantedShape] = [given, wanted].map(({ shape }) => `[${shape.join(', ')}]`)
  insist(givenShape === wantedShape, `${what} has the shape ${givenShape}, and should have ${wantedShape}. ${advice}`)

  const [values, targets] = [given, wanted].map((tensor) => Array.from(tensor.dataSync(), Number))
  // Written so that a NaN counts as wrong.
  const at = targets.findIndex((target, index) => !(Math.abs(values[index] - target) <= 1e-4 + 1e-3 * Math.abs(target)))
  if (at < 0) return
  const found = given.size === 1 ? `is ${rounded(values[at])}, and` : `has ${rounded(values[at])} where it`
  throw new NotYet(`${what} ${found} should be ${rounded(targets[at])}. ${advice}`)
}
