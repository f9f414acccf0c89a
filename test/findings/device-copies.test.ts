import { expect, test } from 'vitest'
import { brief, runCell, session } from './notebook.ts'

async function findingOf(code: string) {
  const { findings, error } = await runCell(code)
  expect([error, findings.map(({ kind }) => kind)]).toEqual([undefined, ['device-copies']])
  return findings[0]
}

test('data that is copied at every step is to be copied once, and every copy counts', async () => {
  const finding = await findingOf(`const x = tf.ones([32, 8])
const w = tf.device('CPU:1', () => tf.variable(tf.ones([8, 1])))
const optimizer = tf.train.sgd(0.01)
tf.device('CPU:1', () => {
  for (let step = 0; step < 300; step++)
    optimizer.minimize(() => x.matMul(w).square().mean())
})`)
  expect(finding).toMatchObject({
    line: 6,
    sources: ['x'],
    message: '`x` was copied 300 times from CPU:0 to CPU:1, 300 KB in all, because the op that takes it runs on CPU:1.',
    hint: "It is the same tensor each time. Copy it once with `x.to('CPU:1')`, where it is made on line 1.",
  })
  const { recording } = session.recorder.answer({ type: 'open', recording: finding.at!.recording }) as any
  expect(recording.opTypes[recording.ops.type[recording.values.producer[finding.at!.value]]].name).toBe('Copy')
})

test('a variable that is read on the default device is to be made there', async () => {
  const finding = await findingOf(`const w = tf.device('CPU:2', () => tf.variable(tf.ones([4])))
const optimizer = tf.train.sgd(0.01)
for (let step = 0; step < 10; step++) optimizer.minimize(() => w.square().sum())`)
  expect(finding).toMatchObject({
    line: 3,
    message: expect.stringMatching(
      /^`w` .* 10 times from CPU:2 to CPU:0, 160 bytes in all, because an op with no scope runs on CPU:0/,
    ),
    hint: "A variable stays where it was made. Make it on line 1 under `tf.device('CPU:0', …)`, or run this line under `tf.device('CPU:2', …)`.",
  })
})

test('a new result at each turn names the line that makes it', async () => {
  const finding = await findingOf(`for (let i = 0; i < 6; i++) {
  const h = tf.device('CPU:1', () => tf.randomNormal([4]))
  h.mul(h)
}`)
  expect([finding.line, finding.message]).toEqual([3, expect.stringContaining('12 times')])
  expect(finding.hint).toMatch(/^Make it on line 2 under .* If the copy is meant, say so with `h.to\('CPU:0'\)`\.$/)
})

test.each(['assign', 'assignAdd'])('%s from another device counts', async (method) => {
  const finding = await findingOf(`const v = tf.device('CPU:1', () => tf.variable(tf.zeros([2])))
for (let i = 0; i < 5; i++) v.${method}(tf.fill([2], i))`)
  expect(finding.message).toMatch(
    /^A float32\[2\] tensor .* 5 times from .* the variable that it updates stays on CPU:1\.$/,
  )
  expect(finding.hint).not.toContain('run this line')
})

test('copies in a traced function, and on an executor, count', async () => {
  const { findings } = await runCell(`const x = tf.ones([3])
const traced = tf.trace((it) => tf.device('CPU:1', () => it.exp()))
const executor = new tf.Executor({ async: true })
for (let i = 0; i < 50; i++) traced(x)
for (let i = 0; i < 50; i++) tf.withExecutor(executor, () => tf.device('CPU:2', () => x.exp()))`)
  expect(findings.map(brief)).toEqual(['device-copies at line 2', 'device-copies at line 5'])
})

test.each([
  ['few', "const x = tf.ones([3])\nfor (let i = 0; i < 4; i++) tf.device('CPU:1', () => x.mul(x))"],
  ['for one op', "const xs = tf.ones([9, 2]).unstack()\ntf.device('CPU:1', () => tf.stack(xs))"],
  [
    'asked for, and those of their gradients',
    "const f = tf.grad((x) => tf.device('CPU:1', () => x.to('CPU:1').exp().sum()))\nfor (let i = 0; i < 20; i++) f(tf.ones([3]))",
  ],
  [
    'silenced',
    "const x = tf.ones([3])\n// tapescope-ignore device-copies\nfor (let i = 0; i < 9; i++) tf.device('CPU:1', () => x.exp())",
  ],
])('copies that are %s raise nothing', async (_, code) => {
  expect(await runCell(code)).toMatchObject({ findings: [], error: undefined })
})
