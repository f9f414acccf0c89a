import { describe, expect, test, vi } from 'vitest'
import * as tf from '../../kernel/api/index.ts'
import { hooks, type Recorder } from '../../kernel/runtime/hooks.ts'

const of = (dtype: tf.DType, values: tf.TensorLike = [6, 3]) => tf.tensor(values, null, dtype)
const contents = (t: tf.Tensor) => [t.dtype, t.arraySync()]

function opsOf(body: () => unknown): string {
  const names: string[] = []
  const heard: Partial<Recorder> = { op: ({ op }) => void names.push(op.name) }
  hooks.recorder = new Proxy(heard, { get: (target, name) => target[name] ?? (() => {}) }) as Recorder
  try {
    body()
  } finally {
    hooks.recorder = undefined
  }
  return names.join(' ')
}

describe('dtypes', () => {
  const DTYPES: tf.DType[] = ['float32', 'float64', 'float16', 'bfloat16', 'int32', 'int64', 'uint8', 'bool']

  test.for(DTYPES)('every way to make a tensor gives %s', (dtype) => {
    const buffer = tf.buffer([2], dtype)
    buffer.set(1, 1)
    const made = [
      of(dtype, [0, 1]),
      tf.cast([0, 1], dtype),
      tf.range(0, 2, 1, dtype),
      tf.eye(2, 2, null, dtype).at(1),
      tf.oneHot(1, 2, 1, 0, dtype),
      tf.concat([tf.zeros([1], dtype), tf.ones([1], dtype)]),
      buffer.toTensor(),
      tf.diag(of(dtype, [1, 1])).at(1),
    ]
    for (const tensor of made) expect([tensor.dtype, Array.from(tensor.dataSync(), Number)]).toEqual([dtype, [0, 1]])
  })

  test.for(DTYPES)('maths works on %s', (dtype) => {
    const x = of(dtype, [
      [1, 0],
      [1, 1],
    ])
    const results = [
      x.abs(),
      x.square(),
      x.relu(),
      x.relu6(),
      x.sign(),
      x.sqrt(),
      x.round(),
      x.mul(x),
      x.maximum(x),
      x.pow(tf.onesLike(x)),
      x.div(tf.onesLike(x)),
      x.divNoNan(x),
      x.clipByValue(0, 1),
      x.step(),
      x.matMul(tf.eye(2, 2, null, dtype)),
      tf.einsum('ij->ij', x),
      tf.addN([x]),
      x.cumprod(1),
      x.expandDims(0).max(0),
      x.expandDims(0).mean(0),
      x.expandDims(-1).maxPool(1, 1, 'valid'),
      x.topk(2).values,
      x.pad(
        [
          [0, 0],
          [0, 0],
        ],
        1,
      ),
      x.unique().values,
      tf.linalg.bandPart(x, -1, 0),
      x.squaredDifference(tf.zerosLike(x)),
    ]
    for (const result of results) expect(Array.from(result.dataSync(), Number)).toEqual([1, 0, 1, 1])
    expect(x.argMin(1).arraySync()).toEqual([1, 0])
  })

  test.for<[tf.DType, tf.DType, tf.DType]>([
    ['bool', 'uint8', 'uint8'],
    ['uint8', 'int32', 'int32'],
    ['int32', 'int64', 'int64'],
    ['int64', 'float16', 'float16'],
    ['float16', 'bfloat16', 'float32'],
    ['bfloat16', 'float32', 'float32'],
    ['float32', 'float64', 'float64'],
  ])('%s with %s is %s', ([a, b, common]) => {
    expect([of(a).add(of(b)).dtype, of(b).add(of(a)).dtype]).toEqual([common, common])
  })

  test("a number takes a float operand's dtype, and is otherwise float32", () => {
    expect(contents(of('float64', [1]).mul(0.1))).toEqual(['float64', [0.1]])
    expect(contents(tf.sub([0.1], of('float64', [0])))).toEqual(['float64', [0.1]])
    expect(contents(of('float16').mul(2))).toEqual(['float16', [12, 6]])
    expect(contents(of('uint8', [51]).div(255))).toEqual(['float32', [Math.fround(0.2)]])
    expect(contents(of('int64').add(1))).toEqual(['float32', [7, 4]])
  })

  test("a bigint takes an integer operand's dtype", () => {
    expect(contents(of('int32').div(2n))).toEqual(['int32', [3, 1]])
    expect(contents(of('uint8').add(1n))).toEqual(['uint8', [7, 4]])
    expect(contents(tf.tensor([[2n ** 62n]]).add(1n))).toEqual(['int64', [[2n ** 62n + 1n]]])
    expect(contents(of('float32').mul(2n))).toEqual(['float32', [12, 6]])
  })

  test('integers are compared exactly', () => {
    expect(
      of('int32', [2 ** 24, 2 ** 24 + 1])
        .equal(2 ** 24 + 1)
        .arraySync(),
    ).toEqual([0, 1])
    expect(of('uint8').less(300).arraySync()).toEqual([1, 1])
  })

  test('bytes do not wrap around in a sum, a negation or a product of matrices', () => {
    const bytes = of('uint8', [[200, 200]])
    expect(contents(bytes.sum())).toEqual(['int32', 400])
    expect(contents(bytes.neg())).toEqual(['int32', [[-200, -200]]])
    expect(contents(bytes.matMul(bytes, false, true))).toEqual(['int32', [[80000]]])
  })

  test('typed arrays that TensorFlow.js refuses keep their precision', () => {
    expect(contents(tf.tensor(new Float64Array([0.1])))).toEqual(['float64', [0.1]])
    expect(contents(tf.tensor(new BigInt64Array([5n])))).toEqual(['int64', [5n]])
    expect(contents(tf.tensor(new Int16Array([-5])))).toEqual(['int32', [-5]])
    expect(contents(tf.tensor(new Uint32Array([2 ** 32 - 1])))).toEqual(['int64', [2n ** 32n - 1n]])
  })

  test('indices may have any integer dtype', () => {
    for (const dtype of ['uint8', 'int64'] as const) {
      expect(tf.gather([5, 6], of(dtype, [1])).arraySync()).toEqual([6])
      expect(tf.scatterND(of(dtype, [[1]]), [6], [2]).arraySync()).toEqual([0, 6])
      expect(
        tf
          .bincount(of(dtype, [1]), [], 300)
          .slice(0, 2)
          .arraySync(),
      ).toEqual([0, 1])
    }
  })
})

describe('what the graph shows', () => {
  const [x, n] = [tf.ones([2, 2]), tf.ones([2, 2], 'int32')]
  const labels = tf.tensor1d([0, 1], 'int32')
  test.for<[string, () => unknown]>([
    ['MatMul AddV2 Tanh Mul Mean', () => x.matMul(x).add(x).tanh().mul(2).mean()],
    ['Cast AddV2', () => x.add(n)],
    ['Equal', () => n.equal(1)],
    ['SquaredDifference Mean', () => tf.losses.meanSquaredError(x, x)],
    ['SoftmaxCrossEntropyWithLogits Mean', () => tf.losses.softmaxCrossEntropy(x, x)],
    ['SparseSoftmaxCrossEntropyWithLogits Mean', () => tf.losses.sparseSoftmaxCrossEntropy(labels, x)],
    ['Square Sum Sqrt', () => x.norm()],
    ['StridedSlice', () => x.at(':, -1')],
  ])('%s', ([ops, body]) => {
    expect(opsOf(body)).toBe(ops)
  })
})

describe('memory', () => {
  test('tensor copies and wrap does not', () => {
    const values = new Float32Array([1, 2])
    const [copied, wrapped] = [tf.tensor(values), tf.wrap(values, [2, 1])]
    values[0] = 9
    expect([copied.arraySync(), wrapped.arraySync()]).toEqual([
      [1, 2],
      [[9], [2]],
    ])
  })

  test('wrapped memory is released once: when its last tensor is collected, or when the call fails', async () => {
    const [values, release, other] = [new Float32Array([1, 2]), vi.fn(), vi.fn()]
    const views = [tf.wrap(values, [2], { release }).reshape([1, 2])]
    const collect = (callback: () => void) =>
      vi.waitFor(() => {
        gc!()
        expect(callback).toHaveBeenCalledOnce()
      }, 60_000)
    tf.wrap(values, [2], { release: other })
    await collect(other)
    expect(release).not.toHaveBeenCalled()
    views.length = 0
    await collect(release)

    const failed = vi.fn()
    expect(() => tf.device('CPU:9', () => tf.wrap(values, [2], { release: failed }))).toThrow('no device')
    expect(failed).toHaveBeenCalledOnce()
  })

  test('nothing that a caller holds can change a tensor', () => {
    const bytes = tf.wrap(Buffer.from([1, 2]))
    bytes.dataSync()[0] = 9
    bytes.bufferSync().values[1] = 9
    const shape = [2]
    const shaped = [tf.tensor([1, 2], shape), tf.zeros(shape), tf.wrap(new Int32Array(2), shape), bytes.reshape(shape)]
    shape[0] = 7
    expect(contents(bytes)).toEqual(['uint8', [1, 2]])
    expect(shaped.map((t) => t.shape)).toEqual([[2], [2], [2], [2]])
  })

  test('tidy, keep and dispose invalidate nothing', async () => {
    const w = tf.variable([1])
    let inner: tf.Tensor | undefined
    const result = tf.tidy('named', () => tf.keep(tf.tidy(() => (inner = w.add(1)).add(1))))
    tf.dispose([result, { inner }])
    tf.disposeVariables()
    await tf.ready()
    expect([w.item(), inner!.item(), result.item(), result.isDisposed]).toEqual([1, 2, 3, false])
  })

  test('nextFrame lets waiting callbacks run', async () => {
    const callback = vi.fn()
    setImmediate(callback)
    await tf.nextFrame()
    expect(callback).toHaveBeenCalled()
  })

  test('print logs the tensor', () => {
    const log = vi.spyOn(console, 'log').mockImplementation(() => {})
    tf.print([1, 2])
    expect(log).toHaveBeenCalledWith(tf.tensor([1, 2]).toString())
    log.mockRestore()
  })
})

describe('variables and devices', () => {
  test('assignAdd and assignSub broadcast, keep the dtype and pass no gradient', () => {
    const [w, counter, x] = [tf.variable([1, 2]), tf.variable(0, false, 'steps', 'int32'), tf.tensor([10, 20])]
    const tape = new tf.GradientTape()
    tape.watch(x)
    const y = tape.record(() => w.assignAdd(x).assignSub(1).square())
    expect(tape.gradient(y, [x, w]).map((gradient) => gradient?.arraySync())).toEqual([undefined, [20, 42]])
    expect(contents(counter.assignAdd(2))).toEqual(['int32', 2])
  })

  test('no function returns a variable, whose values would change later', () => {
    const w = tf.variable([[1]])
    const results = [
      w.clone(),
      w.cast('float32'),
      w.toFloat(),
      tf.concat([w]),
      w.reshape([1, 1]),
      w.sum([]),
      w.to('CPU:0'),
      tf.dropout(w, 0),
      w.mirrorPad(
        [
          [0, 0],
          [0, 0],
        ],
        'reflect',
      ),
      tf.meshgrid(w)[0],
      tf.losses.computeWeightedLoss(w, null, tf.Reduction.NONE),
    ]
    w.assign(tf.tensor([[2]]))
    expect(results.map((result) => result.item())).toEqual(results.map(() => 1))
  })

  test('a variable lives where it was made, and is updated there', () => {
    const initial = tf.ones([1])
    const w = tf.device('CPU:1', () => tf.variable(initial))
    expect(opsOf(() => w.assignAdd(1))).toBe('AddV2')
    expect([w.device.slice(-5), w.item(), w.to('CPU:3').device.slice(-5)]).toEqual(['CPU:1', 2, 'CPU:3'])
  })

  test('step is also the scope of one step', () => {
    expect(tf.step(() => 'done')).toBe('done')
  })
})

describe("NumPy's slices", () => {
  const t = tf.range(0, 24).reshape([2, 3, 4])
  test.for<[(string | number)[], unknown]>([
    [
      [':, 1:3, -1'],
      [
        [7, 11],
        [19, 23],
      ],
    ],
    [[1, 2, 3], 23],
    [
      [-1, '0', '::-1'],
      [15, 14, 13, 12],
    ],
    [
      ['..., 0'],
      [
        [0, 4, 8],
        [12, 16, 20],
      ],
    ],
    [['0, ..., 1, 2'], 6],
    [['0, None, :2, 3,'], [[3, 7]]],
    [['1, -1, 1::2'], [21, 23]],
    [['0, 0, 2:0:-1'], [2, 1]],
    [['0, 0, -99999999999:99999999999'], [0, 1, 2, 3]],
    [['0, 0, 3:1'], []],
    [[' 0 , 1 , : -2 '], [4, 5]],
  ])('%j', ([subscripts, expected]) => {
    expect(t.at(...subscripts).arraySync()).toEqual(expected)
  })
})

describe('searching', () => {
  test('agrees with plain JavaScript on random integers', async () => {
    for (let seed = 0; seed < 20; seed++) {
      const x = tf.randomUniformInt([seed], 0, 6, seed)
      const values = x.arraySync() as number[]
      const distinct = [...new Set(values)]
      const { values: found, indices } = tf.unique(x)
      expect([found.arraySync(), indices.arraySync()]).toEqual([distinct, values.map((v) => distinct.indexOf(v))])
      expect((await tf.booleanMaskAsync(x, x.less(3))).arraySync()).toEqual(values.filter((v) => v < 3))
      const below = [0, 2, 5, 6].map((key) => values.filter((v) => v < key).length)
      expect(
        tf
          .lowerBound(
            values.toSorted((a, b) => a - b),
            [0, 2, 5, 6],
          )
          .arraySync(),
      ).toEqual(below)
    }
  })
})
