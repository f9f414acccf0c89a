// Code as TensorFlow.js users write it. types.test.ts compiles it against the emitted declarations, and runs it.
import * as tf from '../../../kernel/api/index.ts'

const xs: tf.Tensor2D = tf.tensor2d([0, 1, 2, 3], [4, 1])
const ys = tf.tensor<tf.Rank.R2>([[1], [3], [5], [7]])
const slope = tf.variable(tf.zeros<tf.Rank.R2>([1, 1]), true, 'slope')
const intercept: tf.Variable<tf.Rank.R0> = tf.variable(tf.scalar(0))

const predict = (x: tf.Tensor2D): tf.Tensor2D => tf.tidy(() => x.matMul(slope).add(intercept))
const loss = (): tf.Scalar => predict(xs).sub(ys).square().mean().abs()

const optimizer: tf.Optimizer = tf.train.adam(0.1)
for (let step = 0; step < 300; step++) {
  if (step % 3 === 0) {
    optimizer.minimize(loss, true, [slope, intercept]).dispose()
  } else if (step % 3 === 1) {
    optimizer.applyGradients(tf.clipByGlobalNorm(tf.variableGrads(loss).grads, 10))
  } else {
    const tape = new tf.GradientTape()
    const variables = [slope, intercept]
    const gradients = tape.gradient(tape.record(loss), variables)
    optimizer.applyGradients(gradients.map((gradient, index) => [gradient, variables[index]]))
  }
  optimizer.learningRate *= 0.999
}

export const fitted: [number, number] = [slope.arraySync()[0][0], intercept.arraySync()]

const anyRank: tf.Tensor = xs
const [rows, columns]: [number, number] = xs.relu().shape
const dtype: tf.DataType = anyRank.dtype
const classes: Int32Array = anyRank.argMax(1).dataSync()
export const readings: number[] = [
  (anyRank as tf.Tensor2D).arraySync()[1][0],
  (anyRank.arraySync() as number[][])[2][0],
  (await xs.reshape<tf.Tensor1D>([rows * columns]).array())[3],
  (await tf.ones([1], dtype).data<'float32'>())[0],
  anyRank.shape[0],
  classes.length,
]

let state = tf.zeros([1, 2])
for (const row of xs.unstack()) state = state.add(row).tanh()
const [left, right] = tf.split(state, 2, 1)
export const joined: tf.Tensor<tf.Rank> = tf.concat([left, right.neg()], 1).at(':, ::-1')

const swish = tf.customGrad((input, save) => {
  const x = input as tf.Tensor
  ;(save as tf.GradSaveFunc)([x])
  return { value: x.mul(x.sigmoid()), gradFunc: (dy: tf.Tensor, saved: tf.Tensor[]) => dy.mul(saved[0].sigmoid()) }
})
export const activated: tf.Tensor = swish(xs).cast('float64')

/** Never called: each line is a mistake that the compiler must catch. */
export function mistakes(): void {
  // @ts-expect-error a matrix is not a scalar
  const total: tf.Scalar = xs.square()
  // @ts-expect-error a result is a plain tensor, whatever it was computed from
  slope.relu().assign(total)
  // @ts-expect-error a scalar reads as a number
  const { length } = tf.scalar(1).arraySync()
  // @ts-expect-error there are no string tensors
  tf.tensor(length, undefined, 'string')
  // @ts-expect-error padding is in lower case
  xs.maxPool(2, 2, 'SAME')
}
