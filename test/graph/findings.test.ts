// A training loop has the same findings, at the same places, whether or not its step is traced.
import { expect, test } from 'vitest'
import { brief, runCell, session } from '../findings/notebook.ts'

const program = (wrap, { body, rate = '0.05', steps = 40, input = 'data' }) => `
const data = tf.randomNormal([16, 4]), target = tf.randomNormal([16, 1])
const w = tf.variable(tf.randomNormal([4, 4], 0, 0.5)), v = tf.variable(tf.randomNormal([4, 1], 0, 0.5))
const optimizer = tf.train.sgd(${rate})
const step = ${wrap}((x) => optimizer.minimize(() => {
  ${body}
  return y.sub(target).square().mean()
}, true, [v, w]))
for (let i = 1; i <= ${steps}; i++) step(${input})`

const PLAIN = 'const y = x.matMul(w).tanh().matMul(v)'
const CASES = {
  healthy: { body: PLAIN, kinds: [] },
  'a cut path': { body: 'const y = x.matMul(w).round().matMul(v)', kinds: ['disconnected'] },
  'a NaN gradient': { body: 'const y = x.matMul(w).mul(0).square().sqrt().matMul(v)', kinds: ['non-finite-backward'] },
  'a NaN at step 27': {
    body: 'const y = x.abs().log().matMul(w).matMul(v)',
    input: 'data.mul(i === 27 ? 0 : 1)',
    rate: '0.001',
    kinds: ['non-finite-forward'],
  },
  'a rate that is too high': { body: 'const y = x.matMul(w).matMul(v)', rate: '5', kinds: ['exploding'] },
  'dead units': { body: 'const y = x.matMul(w).sub(100).relu().matMul(v)', kinds: ['zero-gradient'] },
  'a row against a column': { body: `${PLAIN}.reshape([-1])`, kinds: ['suspicious-broadcast'] },
  'a deep stack of sigmoids': {
    body: 'let h = x.matMul(w); for (let k = 0; k < 14; k++) h = h.sigmoid(); const y = h.matMul(v)',
    kinds: ['vanishing'],
  },
}

async function outcomeOf(code) {
  const { findings, error, run } = await runCell(code, 'training')
  expect(error).toBeUndefined()
  const ask = (request): any => session.recorder.answer(request)
  const said = findings.map((finding) => {
    const { message, hint, sources, step, at } = finding
    const { values, ops, opTypes } = ask({ type: 'open', recording: at!.recording }).recording
    const blamed = opTypes[ops.type[values.producer[at!.value]]]?.name
    return { what: brief(finding), message, hint, sources, step, blamed }
  })
  const { history } = ask({ type: 'training', run: run.id, maxRows: 100 })
  const flow = history.sources.map(({ name, gradientRms, updateRms }) => ({ name, gradientRms, updateRms }))
  return { kinds: findings.map(({ kind }) => kind), said, loss: history.loss, flow }
}

test.each(Object.keys(CASES))('%s', async (name) => {
  const eager = await outcomeOf(program('', CASES[name]))
  expect(eager.kinds.slice(0, 1)).toEqual(CASES[name].kinds)
  expect(await outcomeOf(program('tf.trace', CASES[name]))).toEqual(eager)
})

test('a step that updates by hand, with tf.grads', async () => {
  const code = (wrap) => `
    const w = tf.variable(tf.randomNormal([4, 1])), x = tf.randomNormal([8, 4])
    const step = ${wrap}(() => {
      const [dw] = tf.grads((u) => x.matMul(u).square().mean())([w])
      w.assignSub(dw.mul(0.1))
    })
    for (let i = 0; i < 20; i++) step()`
  const eager = await outcomeOf(code(''))
  expect(eager.flow).toHaveLength(1)
  expect(await outcomeOf(code('tf.trace'))).toEqual(eager)
})

test('two optimizers in one step', async () => {
  const code = (wrap) => `
    const a = tf.variable(tf.ones([2])), b = tf.variable(tf.zeros([2]))
    const first = tf.train.sgd(0.1), second = tf.train.adam(0.1)
    const step = ${wrap}(() => {
      first.minimize(() => a.sub(b).square().sum(), false, [a])
      second.minimize(() => b.square().sum().sqrt().add(a.sum()), false, [b])
    })
    for (let i = 0; i < 6; i++) step()`
  const eager = await outcomeOf(code(''))
  expect(eager.kinds).toContain('non-finite-backward')
  expect(await outcomeOf(code('tf.trace'))).toEqual(eager)
})
