/** Two cells in which the gradient reaches x by two paths, one of them through another device. */
export const SKIP_CONNECTION = [
  'const x = tf.variable(tf.scalar(1.5))\nconst w = tf.variable(tf.scalar(2))',
  `const tape = new tf.GradientTape()
const loss = tape.record(() => {
  const h = tf.device('CPU:1', () => {
    const z = x.mul(w)
    return z.tanh()
  })
  const y = h.add(x)
  return y.square()
})
tape.gradient(loss, { x, w })`,
]
