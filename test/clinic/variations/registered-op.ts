tf.registerOp({ name: 'Quartic', inputs: { x: 'T' }, outputs: { y: 'T' }, compute: ([x]) => x.pow(4), vjp: { x: (g, { inputs: [x] }) => g.mul(x.pow(3)) } })
tf.checkGradients((x) => tf.execute('Quartic', [x], {})[0], [tf.randomNormal([3])]) // fault: wrong-custom-gradient
