// Findings where tensors are parallel or pending.
import { expect, test } from 'vitest'
import { brief, runCell } from './notebook.ts'

const training = (forward: string, second: string) => `{
const parallel = new tf.ParallelDevice(['CPU:0', 'CPU:1'], { async: true })
const x = parallel.pack([tf.tensor([[1, 2], [3, 1]]), tf.tensor(${second})])
const layer = tf.layers.dense({ units: 8, activation: 'tanh' })
const optimizer = tf.train.sgd(0.05)
tf.device(parallel.name, () => {
  for (let step = 0; step < 30; step++) {
    const tape = new tf.GradientTape()
    const loss = tape.record(() => tf.collective.allReduce(${forward}.square().mean(), 'mean'))
    const weights = layer.trainableWeights
    optimizer.applyGradients(tape.gradient(loss, weights).map((g, at) => [tf.collective.allReduce(g, 'mean'), weights[at]]))
  }
})
parallel.close()
}`

test.each(['[[2, 1], [1, 1]]', '[[2, 1], [1, 1], [1, 3]]'])('sound training with %s has none', async (second) => {
  expect(await runCell(training('layer.apply(x.log())', second))).toMatchObject({ findings: [], error: undefined })
})

test('a NaN on the second component is traced to its op, although a collective has spread it', async () => {
  const { findings, error } = await runCell(training('layer.apply(x.log())', '[[2, 1], [1, 1], [-1, 3]]'))
  expect([error, findings.map(brief)]).toEqual([undefined, ['non-finite-forward at line 9']])
  expect(findings[0].message).toContain('`log(-1)` gave NaN in element [2,0]')
})

test('a pass behind a failed op is not examined, and the failure is left for the program to meet', async () => {
  const { findings, error } = await runCell(`const failed = new tf.Executor({ async: true })
const w = tf.variable(tf.ones([4, 4]))
tf.withExecutor(failed, () => {
  tf.floorDiv(tf.scalar(6, 'int32'), tf.scalar(0, 'int32'))
  tf.variableGrads(() => w.matMul(w).tanh().relu().sum(), [w])
  w.neg()
})
if ((await tf.asyncWait().catch((error) => error.op)) !== 'FloorDiv') throw new Error('The failure was lost.')`)
  expect([error, findings]).toEqual([undefined, []])
})
