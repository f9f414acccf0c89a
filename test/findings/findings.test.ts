// What findings say and where they point. Which programs have which is in test/clinic.
import { readFileSync } from 'node:fs'
import { describe, expect, test } from 'vitest'
import { type Finding, FINDING_KINDS } from '../../shared/findings/finding.ts'
import { NONE, type Recording } from '../../shared/recording/format.ts'
import { TapeFile } from '../../shared/tape-file/reader.ts'
import { brief, runCell, session } from './notebook.ts'

const clinic = (path: string) => readFileSync(new URL(`../clinic/${path}.ts`, import.meta.url), 'utf8')

function recordingOf({ at }: Finding, source: Pick<TapeFile, 'answer'> = session.recorder) {
  const { recording, info } = source.answer({ type: 'open', recording: at!.recording }) as any
  const { values, ops, opTypes, strings } = recording as Recording
  const label = (value: number) =>
    value === NONE
      ? undefined
      : (strings[values.name[value]] ?? opTypes[ops.type[values.producer[value]]]?.name ?? 'data')
  return { info, label, passes: (recording as Recording).passes }
}

describe('evidence and hints', () => {
  test.each([
    [
      'variations/masked-log',
      '0 × Inf gave NaN in element [1]: `where` on line 5 sent 0 down the untaken branch, and the derivative of `log` at 0 is Inf.',
      'second `where`',
    ],
    ['cases/song-map', 'the derivative of `sqrt` at 0 is Inf', 'norm, distance or standard deviation'],
    [
      'variations/deviation-of-a-constant',
      'the derivative of `sqrt` at 0 is Inf',
      'norm, distance or standard deviation',
    ],
    [
      'cases/machine-states',
      'At step 4, `log(0)` gave -Inf in element [1,1]. Then on line 15 `mul(0, Inf)` gave NaN',
      'logSoftmax',
    ],
    ['cases/average-orientation', 'in element [2]: the derivative of `acos` at 1 is -Inf', 'strictly between -1 and 1'],
    ['cases/basket-pooling', 'in element [2,0], because its whole row is -Inf', '-1e9'],
    ['variations/guarded-softplus', 'the derivative of `exp` at 89 is Inf', 'hand-written softplus'],
    ['variations/hand-written-softmax', '`div(Inf, Inf)` gave NaN', 'hand-written softmax'],
    ['cases/mixed-precision-shard', 'underflows float16', 'Scale the loss up'],
    ['variations/missing-reading', 'At step 7, `data` already held NaN in element [26,1]', 'missing'],
    ['cases/cooling-curve', 'replaced the variable `rate` with a plain tensor', 'assignSub'],
  ])('%s', async (name, message, hint) => {
    const [finding] = (await runCell(clinic(name))).findings
    expect(finding.message).toContain(message)
    expect(finding.hint).toContain(hint)
  })

  test('a NaN that an explosion ends in says so', async () => {
    const { findings } = await runCell(clinic('variations/rate-too-high-by-hand'))
    expect(findings[1].hint).toMatch(/^This most likely follows from the exploding gradient on line 7/)
  })

  test('two faults are two findings, each with its own sources', async () => {
    const { findings } = await runCell(`const [a, b, c] = [1, 0, 2].map((it) => tf.variable(tf.scalar(it)))
      const tape = new tf.GradientTape()
      tape.gradient(tape.record(() => a.floor()
        .add(b.sqrt()).add(c)), [a, b, c])`)
    expect(findings).toMatchObject([
      { kind: 'disconnected', op: 'Floor', line: 3, column: 41, sources: ['a'] },
      { kind: 'non-finite-backward', op: 'Sqrt', line: 4, column: 16, sources: ['b'] },
    ])
  })
})

describe('the place in the recording', () => {
  test('is the op and the step, whose recording is kept through a long run and in a file', async () => {
    const code = clinic('variations/killed-at-step-forty').replace('step < 47', 'step < 300')
    const [finding] = (await runCell(code, 'long')).findings
    const file = new TapeFile(session.recorder.save().bytes)
    expect(file.runs.find(({ source }) => source === 'long')!.findings).toEqual([finding])
    for (const source of [session.recorder, file]) {
      const { info, label, passes } = recordingOf(finding, source)
      expect([finding.step, info.step, label(finding.at!.value)]).toEqual([42, 42, 'predicted'])
      expect(passes[finding.at!.pass!].gradients).toHaveLength(1)
    }
  })

  test('has the element of a NaN, in a file too', async () => {
    await runCell(clinic('variations/missing-reading'), 'gap')
    const { runs } = new TapeFile(session.recorder.save().bytes)
    expect(runs.find(({ source }) => source === 'gap')!.findings![0].at!.element).toEqual([26, 1])
  })

  test.each([
    ['cases/demand-forecast', { source: 'w', from: 'raw', to: 'level', target: 'loss' }],
    ['cases/star-ratings', { source: 'w1', from: 'scores', to: 'choice', target: 'loss' }],
    ['cases/task-conditioned-layer', { source: 'writer', from: 'produced', to: 'kernel', target: 'loss' }],
    ['cases/gated-cell', { source: 'wr', from: 'wr', to: undefined, target: 'loss' }],
  ])('has both ends of the cut in %s', async (name, ends) => {
    const [finding] = (await runCell(clinic(name))).findings
    const { label } = recordingOf(finding)
    expect(Object.fromEntries(Object.entries(finding.gap!).map(([end, value]) => [end, label(value)]))).toEqual(ends)
  })
})

describe('across cells', () => {
  test('a variable that was replaced by running its cell again', async () => {
    const makes = 'const b = tf.variable(tf.scalar(1))\nconst w = tf.variable(tf.scalar(2))'
    const trains = 'const tape = new tf.GradientTape()\ntape.gradient(tape.record(() => w.mul(b)), params)'
    await runCell(makes, 'model')
    await runCell('const params = [w]', 'list')
    expect((await runCell(trains, 'train')).findings).toEqual([])
    await runCell(makes, 'model')
    const [finding] = (await runCell(trains, 'train')).findings
    expect(finding).toMatchObject({ cause: 'unused', source: 'model', line: 2, sources: ['w'] })
    expect(finding.message).toContain('uses a newer variable of the same name')
  })

  test('an op that ran in an earlier cell, and data that was read there', async () => {
    await runCell('const w = tf.variable(tf.scalar(2))\nconst h = w.mul(3)\nconst x = tf.tensor1d([1, NaN])', 'early')
    const outside = await runCell('const tape = new tf.GradientTape(); tape.gradient(tape.record(() => h.square()), w)')
    expect(outside.findings).toMatchObject([{ cause: 'outside-tape', op: 'Mul', source: 'early', line: 2 }])
    const ruined = await runCell(
      'const sgd = tf.train.sgd(1); for (let i = 0; i < 99; i++) sgd.minimize(() => x.mul(w).sum())',
    )
    expect(ruined.findings).toMatchObject([{ kind: 'non-finite-forward', source: 'early', line: 3 }])
    const later = await runCell('sgd.minimize(() => w.square())')
    expect(later.findings).toMatchObject([{ kind: 'non-finite-forward', source: 'early', line: 1 }])
    expect(later.findings[0].message).toContain('`w` was already NaN')
  })

  test('a cell that is mended has no findings', async () => {
    expect((await runCell('tf.grad((x) => x.sqrt())(tf.scalar(0))', 'mended')).findings).toHaveLength(1)
    expect((await runCell('tf.grad((x) => x.sqrt())(tf.scalar(1))', 'mended')).findings).toEqual([])
  })
})

test('findings are announced while a cell is still running', async () => {
  const { listings } = await runCell(
    `${clinic('cases/flat-prices')}\nawait new Promise((done) => setTimeout(done, 400))`,
  )
  expect(listings.find(({ findings }) => findings)).toMatchObject({ isRunning: true })
})

describe('the error for a disconnected function', () => {
  test.each([
    [
      'tf.grad((x) => x\n.round().sum())(tf.scalar(1))',
      /argument 0 of the function given to tf.grad\.\n.*this `round`, which has no derivative.*straight through/,
    ],
    [
      'const w = tf.variable(1)\nconst loss = w.square()\ntf.train.sgd(1).minimize(() => loss)',
      /\nOn line 2: `w` gets no gradient: this `square` ran before the tape began/,
    ],
    [
      'const w = tf.variable(1, false)\ntf.train.sgd(1).minimize(() => w.square())',
      /\nOn line 1: `w` gets no gradient: .* not trainable/,
    ],
    [
      'const w = tf.variable(1)\ntf.variableGrads(() => tf.scalar(w.square().item()))',
      /`w` gets no gradient: .* read out to JavaScript/,
    ],
    ['const v = tf.scalar(1)\ntf.grad((x) => v.square())(v)', /uses `v` from outside/],
    ['tf.train.sgd(1).minimize(() => tf.scalar(1))', /no differentiable path/],
  ])('%s', async (code, message) => {
    expect((await runCell(code)).error).toMatch(message)
  })
})

describe('the examples of the manual', () => {
  const manual = readFileSync(new URL('../../docs/findings.md', import.meta.url), 'utf8')
  const examples = new Map([...manual.matchAll(/### `(.+)`\s+```ts([^`]+)```/g)].map(([, kind, code]) => [kind, code]))
  test.each(FINDING_KINDS)('%s', async (kind) => {
    const { findings, error } = await runCell(examples.get(kind)!)
    expect([error, ...findings.map((it) => it.kind)]).toEqual([undefined, kind])
  })
})

describe('silencing', () => {
  const fault = 'tf.grad((x) => x.sqrt())(tf.scalar(0))'
  test.each([
    [`// tapescope-ignore non-finite-backward\n${fault}\n${fault}`, [3]],
    [`// tapescope-ignore vanishing, non-finite-backward: it is a lesson\n// and more\n${fault}`, []],
    [`// tapescope-ignore\n${fault}`, []],
    [`${fault} // tapescope-ignore non-finite-backward\n\n${fault}`, [3]],
    [`// tapescope-ignore zero-gradient\n${fault}`, [2]],
    [`// tapescope-ignore non-finite-backward\n\n${fault}`, [3]],
    [`${fault}\n${fault}\n/* tapescope-ignore-all non-finite-backward */`, []],
    [`// tapescope-ignore-all exploding\n${fault}`, [2]],
  ])('%j', async (code, lines) => {
    expect((await runCell(code)).findings.map(brief)).toEqual(
      lines.map((line) => `non-finite-backward at line ${line}`),
    )
  })
})
