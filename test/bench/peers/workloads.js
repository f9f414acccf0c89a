// The workloads in TensorFlow.js's API, which Tapescope shares. workloads.py has the same ones, on the same numbers.

const RATE = 0.01

/** Each function prepares a workload, and gives a function that runs it once and returns its result. */
export function workloadsFor(tf) {
  let made = 0
  function wave(shape, scale = 1) {
    const frequency = 0.7 + ++made
    const length = shape.reduce((a, b) => a * b, 1)
    return tf.tensor(
      Float32Array.from({ length }, (_, i) => scale * Math.sin(frequency * (i + 1) ** 2)),
      shape,
    )
  }
  const weights = (...shape) => tf.variable(wave(shape, Math.sqrt(shape.at(-1) / shape.reduce((a, b) => a * b))))
  const bias = (size) => tf.variable(wave([size], 0.1))

  function training(predict, target) {
    const optimizer = tf.train.sgd(RATE)
    return () => optimizer.minimize(() => predict().sub(target).square().mean(), true)
  }

  function mlp(sizes, batch) {
    const layers = sizes.slice(1).map((units, at) => [weights(sizes[at], units), bias(units)])
    const x = wave([batch, sizes[0]])
    const predict = () => layers.reduce((h, [w, b], at) => (at === 0 ? h : h.relu()).matMul(w).add(b), x)
    return training(predict, wave([batch, sizes.at(-1)]))
  }

  const op = (run, ...shapes) => {
    const operands = shapes.map((shape) => wave(shape))
    return () => run(...operands)
  }

  const workloads = {
    scalarAdd() {
      const [a, b] = [wave([]), wave([])]
      return () => a.add(b)
    },
    scalarChain() {
      const [w, b, start] = [tf.variable(wave([], 0.01)), tf.variable(wave([], 0.01)), wave([])]
      const predict = () => {
        let h = start
        for (let turn = 0; turn < 100; turn++) h = h.mul(w).add(b).tanh().add(h)
        return h.mul(0.01)
      }
      return training(predict, wave([]))
    },
    smallMlp: () => mlp([2, 32, 32, 1], 64),
    rnn() {
      const [wx, wh, b] = [weights(32, 64), weights(64, 64), bias(64)]
      const [start, xs] = [wave([16, 64]), Array.from({ length: 50 }, () => wave([16, 32]))]
      return training(() => xs.reduce((h, x) => x.matMul(wx).add(h.matMul(wh)).add(b).tanh(), start), wave([16, 64]))
    },
    largeMlp: () => mlp([784, 256, 128, 10], 128),
    cnn() {
      const blocks = [
        [weights(3, 3, 1, 16), bias(16)],
        [weights(3, 3, 16, 32), bias(32)],
      ]
      const [w, b, x] = [weights(7 * 7 * 32, 10), bias(10), wave([64, 28, 28, 1])]
      const block = (h, [filter, offset]) =>
        tf.maxPool(tf.conv2d(h, filter, 1, 'same').add(offset).relu(), 2, 2, 'valid')
      return training(() => blocks.reduce(block, x).reshape([64, -1]).matMul(w).add(b), wave([64, 10]))
    },
    transformer() {
      const [wq, wk, wv, wo] = Array.from({ length: 4 }, () => weights(128, 128))
      const [w1, b1, w2, b2, x] = [weights(128, 512), bias(512), weights(512, 128), bias(128), wave([512, 128])]
      const heads = (h) => h.reshape([8, 64, 4, 32]).transpose([0, 2, 1, 3])
      const norm = (h) => {
        const centered = h.sub(h.mean(-1, true))
        return centered.mul(centered.square().mean(-1, true).add(1e-5).rsqrt())
      }
      const predict = () => {
        const [q, k, v] = [wq, wk, wv].map((w) => heads(x.matMul(w)))
        const attention = q
          .matMul(k, false, true)
          .mul(32 ** -0.5)
          .softmax()
        const h = norm(x.add(attention.matMul(v).transpose([0, 2, 1, 3]).reshape([512, 128]).matMul(wo)))
        return norm(h.add(h.matMul(w1).add(b1).relu().matMul(w2).add(b2)))
      }
      return training(predict, wave([512, 128]))
    },
    matmul: () => op((a, b) => a.matMul(b), [1024, 1024], [1024, 1024]),
    tanh: () => op((x) => x.tanh(), [1e6]),
    sum: () => op((x) => x.sum(), [1e6]),
    add: () => op((a, b) => a.add(b), [1e6], [1e6]),
  }

  return (name) => {
    made = 0
    tf.disposeVariables?.()
    return workloads[name]()
  }
}
