import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import * as tf from '../../kernel/api/index.ts'
import { hooks } from '../../kernel/runtime/hooks.ts'
import { deviceNamed } from '../../kernel/runtime/placement.ts'
import { DTYPES } from '../../shared/dtype.ts'
import { History } from '../../shared/recording/history.ts'
import { TapeFile } from '../../shared/tape-file/reader.ts'
import { expectError } from '../autodiff/support.ts'
import { attachRecorder } from '../debugger/recorded.ts'
import { BIN, describeUnless, NO_LIBRARY, runNode, runScript } from './support.ts'

const TF_CPU = '/job:localhost/replica:0/task:0/device:TF_CPU:0'
const onTensorFlow = <T>(body: () => T) => tf.device('TF_CPU:0', body)
const first = (...call: Parameters<typeof tf.execute>) => tf.execute(...call)[0]

describeUnless(NO_LIBRARY, 'with libtensorflow', () => {
  test('a plain script needs only the variable, prints nothing else, and ends by itself', () => {
    const { status, stdout, stderr } = runScript(
      `console.log(tf.device('TF_CPU:0', () => tf.matMul([[2]], [[3]])).toString(true))`,
      { LD_LIBRARY_PATH: '', LD_PRELOAD: '' },
    )
    expect([status, stdout, stderr]).toEqual([0, `float32[1,1] on ${TF_CPU}\n[[6]]\n`, ''])
  })

  test('the doctor finds it', () => {
    const { status, stdout } = runNode([BIN, 'doctor'])
    expect(stdout).toMatch(/^libtensorflow +2\.\d+\.\d+, with \d{4} ops$[^]*^Devices +CPU:0, .*TF_CPU:0/m)
    expect(status).toBe(0)
  })

  test('tensors of every dtype and size go there and back', () => {
    for (const dtype of DTYPES) {
      for (const size of [0, 3, 70_000]) {
        const x = tf.range(0, size).mod(5).cast(dtype)
        const there = x.to('TF_CPU:0')
        expect([there.device, there.dtype]).toEqual([TF_CPU, dtype])
        expect(Buffer.from(there.to('CPU:1').dataSync().buffer).equals(Buffer.from(x.dataSync().buffer))).toBe(true)
      }
    }
  })

  test("listOps has TensorFlow's ops too, each once", () => {
    const ops = tf.listOps()
    expect(ops.length).toBeGreaterThan(1700)
    expect(new Set(ops.map(({ name }) => name)).size).toBe(ops.length)
    expect(ops.find(({ name }) => name === 'MatMul')).toMatchObject({ differentiable: true })
    expect(ops.find(({ name }) => name === 'Svd')).toMatchObject({
      inputs: [{ name: 'input', type: 'T' }],
      outputs: ['s', 'u', 'v'].map((name) => ({ name, type: 'T' })),
      attrs: [
        { name: 'compute_uv', type: 'bool', default: true, inferred: false },
        { name: 'full_matrices', default: false },
        { name: 'T', allowed: expect.arrayContaining(['float32', 'complex64']), inferred: true },
      ],
      differentiable: false,
      engine: 'tensorflow',
    })
  })

  test('execute runs them from any scope, with lists, shapes and tensors', () => {
    const ints = (values) => tf.tensor(values, undefined, 'int32')
    const [distinct, positions] = tf.execute('Unique', [tf.tensor([4, 4, 7])], { out_idx: 'int64' })
    expect([distinct.arraySync(), positions.arraySync(), distinct.device]).toEqual([[4, 7], [0n, 0n, 1n], TF_CPU])
    const stitched = first('DynamicStitch', [ints([1]), ints([0, 2]), tf.tensor([5]), tf.tensor([6, 7])])
    expect(stitched.add(1).arraySync()).toEqual([7, 6, 8])
    expect(tf.execute('IdentityN', [ints(1), tf.scalar(2)]).map(({ dtype }) => dtype)).toEqual(['int32', 'float32'])
    expect(
      tf.execute('DynamicPartition', [ints([3, 4]), ints([2, 0])], { num_partitions: 3 }).map((t) => t.arraySync()),
    ).toEqual([[4], [], [3]])
    expect(first('Const', [], { value: ints([1, 2]), dtype: 'int32' }).arraySync()).toEqual([1, 2])
    expect(first('EnsureShape', [tf.ones([2, 3])], { shape: [null, 3] }).shape).toEqual([2, 3])
  })

  test("TensorFlow's own dtypes pass between its ops", () => {
    const spectrum = first('FFT', [first('Cast', [tf.tensor([1, 0, -1, 0])], { DstT: 'complex64' })])
    expect(first('ComplexAbs', [first('Mul', [spectrum, spectrum])]).arraySync()).toEqual([0, 4, 0, 4])
    expect(String(spectrum)).toBe('complex64[4] <held by TensorFlow>')
    expectError(() => spectrum.dataSync(), 'INVALID_ARGUMENT', /'Real'/)
    expectError(() => spectrum.reshape([2, 2]), 'INVALID_ARGUMENT', /only tf.execute takes complex64/)
    expect(first('Cast', [tf.tensor([-3, 4])], { DstT: 'int8' }).dataSync()).toEqual(Int8Array.of(-3, 4))

    const long = 'a word that is too long to be stored in place'
    expect(first('StringJoin', [['né', long], '!']).arraySync()).toEqual(['né!', `${long}!`])
    const pixels = tf.tensor([0, 9, 200, 255], [2, 2, 1], 'uint8')
    const png = first('EncodePng', [pixels]).arraySync() as any
    expect(first('DecodePng', [png]).arraySync()).toEqual(pixels.arraySync())

    const variable = first('VarHandleOp', [], { dtype: 'float32', shape: [], shared_name: 'count' })
    for (const op of ['AssignVariableOp', 'AssignAddVariableOp'])
      expect(tf.execute(op, [variable, tf.scalar(2)])).toEqual([])
    expect(first('ReadVariableOp', [variable], { dtype: 'float32' }).item()).toBe(4)
  })

  test.each([
    ['Svd', 2, {}, 'INVALID_ARGUMENT', /^Svd\(.*takes 1 input \(input\), not 2/],
    ['Svd', 1, { compute: true }, 'INVALID_ARGUMENT', /no attr compute. Its attrs are compute_uv/],
    ['Svd', 1, { compute_uv: 1 }, 'INVALID_ARGUMENT', /compute_uv must be true or false/],
    ['Svd', 1, { T: 'float64' }, 'INVALID_ARGUMENT', /input input makes it float32/],
    ['Svd', 1, {}, 'INVALID_ARGUMENT', /rank >= 2/],
    ['Bucketize', 1, {}, 'NOT_FOUND', /boundaries is required: an array/],
    ['InvertPermutation', 1, {}, 'INVALID_ARGUMENT', /T must be one of int32, int64/],
    ['SparseCross', 3, {}, 'INVALID_ARGUMENT', /several lists/],
    ['Assign', 2, {}, 'UNIMPLEMENTED', /reference tensors/],
    ['SVD', 1, {}, 'NOT_FOUND', /Did you mean Svd\?/],
  ] as const)('%s of %i inputs with %j is refused', (op, count, attrs, code, message) => {
    expectError(() => tf.execute(op, Array(count).fill(tf.tensor([1, 2])), attrs), code, message)
  })

  test('tapes and accumulators work across both engines', () => {
    const x = tf.tensor([1, 2])
    const f = (t) =>
      onTensorFlow(() => t.square())
        .mul(t)
        .sum()
    expect(tf.hessian(f)(x).arraySync()).toEqual([
      [6, 0],
      [0, 12],
    ])
    const accumulator = new tf.ForwardAccumulator(x, tf.tensor([1, 10]))
    expect(accumulator.jvp(accumulator.record(() => f(x)))!.item()).toBe(123)
  })

  test('an op without a gradient rule says so, and can be given one', () => {
    const x = tf.tensor([1, 2])
    const viaComplex = (t) => first('ComplexAbs', [first('Complex', [t, t])])
    for (const f of [(t) => first('Lgamma', [t]), viaComplex]) {
      expectError(() => tf.grad(f)(x), 'FAILED_PRECONDITION', /(Lgamma|ComplexAbs) has no gradient rule/)
      expectError(() => new tf.ForwardAccumulator(x, x).record(() => f(x)), 'FAILED_PRECONDITION', /no gradient rule/)
    }
    const lgamma = tf.customGrad((t: any) => ({
      value: first('Lgamma', [t]),
      gradFunc: (g) => g.mul(first('Digamma', [t])),
    }))
    expect(tf.grad(lgamma)(x).arraySync()).toEqual([-0.5772157, 0.4227843].map((it) => expect.closeTo(it, 5)))
  })

  test('the debugger sees the ops, the values and the gradients', () => {
    const { cell, name, open } = attachRecorder()
    cell('a', () => {
      const w = name(
        'w',
        onTensorFlow(() => tf.variable(tf.fill([100], 3))),
      )
      name('z', first('Complex', [w, w]))
      const tape = new tf.GradientTape()
      tape.gradient(
        tape.record(() =>
          name(
            'h',
            onTensorFlow(() => w.square()),
          ).sum(),
        ),
        w,
      )
    })
    const { summary, named, gradient, history } = open()
    expect([summary(named('h')).sum, gradient('w')]).toEqual([900, 6])
    expect(history.typeOf(named('z'))).toBe('complex64[100]')
  })

  test('a tape with strings and complex numbers is saved, and a cell can show them', () => {
    const folder = mkdtempSync(join(tmpdir(), 'tapescope-tensorflow-'))
    onTestFinished(() => rmSync(folder, { recursive: true }))
    const [script, tape] = [join(folder, 'main.ts'), join(folder, 'out.tape')]
    const code = `
      const [z] = tf.execute('Complex', [tf.ones([2]), tf.ones([2])])
      const [word] = tf.execute('StringUpper', ['ab'])
      display(z)
      display({ word })
      display(tf.execute('Real', [z])[0].sum())`
    writeFileSync(script, code)
    const { status, stdout } = runNode([BIN, 'run', script, '--tape', tape])
    expect([status, stdout]).toEqual([0, 'complex64[2] <held by TensorFlow>\n{ word: "AB" }\nfloat32[] 2\n'])
    const file = new TapeFile(readFileSync(tape))
    const answer = file.answer({ type: 'open', recording: file.runs.at(-1)!.recordings[0].id }) as any
    const history = new History(answer.recording)
    const types = Array.from(history.graph.values, (value) => history.typeOf(value))
    expect(types).toEqual(expect.arrayContaining(['complex64[2]', 'string[]', 'f32[]']))
  })

  test('a synchronous training loop holds flat memory', () => {
    const { stdout, stderr } = runScript(`
      import { readFileSync } from 'node:fs'
      tf.setDefaultDevice('TF_CPU:0')
      const [w, optimizer] = [tf.variable(tf.ones([512, 512])), tf.train.adam()]
      let [made, peak] = [0, 0]
      for (let step = 0; step < 120; step++) {
        optimizer.minimize(() => w.square().mul(2).mean())
        peak = Math.max(peak, w.home.bytesInUse())
      }
      const status = process.platform === 'linux' && readFileSync('/proc/' + w.home.task.engine().host.pid + '/status', 'utf8')
      console.log(peak / 2 ** 20, status ? /VmHWM:\\s*(\\d+)/.exec(status)[1] / 1024 : 0, process.resourceUsage().maxRSS / 1024)`)
    // The loop makes over 900 MB.
    const [held, hostPeak, nodePeak] = stdout.split(' ').map(Number)
    expect([stderr, held < 150, hostPeak < 500, nodePeak < 300], stdout).toEqual(['', true, true, true])
  })

  test('an interrupt cancels an op that blocks', () => {
    const attrs = { component_types: ['float32'] }
    const queue = first('FIFOQueueV2', [], { ...attrs, shared_name: 'work' })
    let polls = 0
    hooks.poll = () => {
      if (++polls > 5) throw new Error('Interrupted')
    }
    onTestFinished(() => void (hooks.poll = undefined))
    expect(() => tf.execute('QueueDequeueV2', [queue], attrs)).toThrow('Interrupted')
    hooks.poll = undefined
    tf.execute('QueueEnqueueV2', [queue, tf.scalar(5)])
    expect(first('QueueDequeueV2', [queue], attrs).item()).toBe(5)
  })

  test('a crash of TensorFlow costs only its tensors', () => {
    const [safe, lost] = [tf.variable([1, 2]), onTensorFlow(() => tf.ones([100]))]
    process.kill((deviceNamed('TF_CPU:0') as any).task.engine().host.pid, 'SIGKILL')
    expectError(() => onTensorFlow(() => lost.sum()), 'ABORTED', /^Sum.*crashed or was killed/)
    expect(onTensorFlow(() => safe.sum()).item()).toBe(3)
    expectError(() => lost.dataSync(), 'UNAVAILABLE', /was lost/)
  })
})
