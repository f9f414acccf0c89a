import { expect, test } from 'vitest'
import * as tf from '../../kernel/api/index.ts'
import { lightPaths } from '../../shared/recording/lighting.ts'
import { attachRecorder } from './recorded.ts'

/** For each node, `lit` or why it is grey, when `x` is the source. */
function light(f, makeSource: () => tf.Tensor = () => tf.variable(tf.scalar(2))) {
  const { cell, name, open } = attachRecorder()
  const [x, w] = cell('a', () => [name('x', makeSource()), name('w', tf.variable(tf.scalar(3)))])
  const early = cell('between', () => name('early', x.square()))
  cell('b', () => {
    const tape = new tf.GradientTape()
    tape.gradient(
      name(
        'loss',
        tape.record(() => f({ x, w, early, name, tape })),
      ),
      [x, w],
    )
  })
  const { history, nodes, edges, named } = open()
  const lighting = lightPaths(history, named('x'), 'loss')
  return {
    nodes: Object.fromEntries(nodes.map((it, node) => [it, lighting.reasonFor(node)?.label ?? 'lit'])),
    edges: edges.filter((_, edge) => lighting.edges[edge]),
  }
}

test('what is not on a path is pruned, and says on which side', () => {
  const { nodes, edges } = light(({ x, w, name }) => {
    name('spare', x.exp())
    return tf.device('CPU:1', () => name('z', x.mul(name('v', w.sin())))).add(x)
  })
  expect(nodes).toEqual({
    x: 'lit',
    z: 'lit',
    loss: 'lit',
    w: 'pruned: not from x',
    v: 'pruned: not from x',
    spare: 'pruned: unused',
  })
  expect(edges).toEqual(['x => z', 'z => loss', 'x -> loss'])
})

test('a value computed from the source in an earlier cell is not called unrelated to it', () => {
  expect(light(({ x, early }) => early.mul(x)).nodes).toMatchObject({
    x: 'lit',
    early: 'pruned: made earlier',
    loss: 'lit',
  })
})

const nothing = tf.customGrad((x: any) => ({ value: x.clone(), gradFunc: () => null }))

test.each([
  ['stopGradient', ({ x }) => tf.stopGradient(x)],
  ['int32', ({ x }) => x.cast('int32')],
  ['bool', ({ x }) => x.greater(0)],
  ['no derivative', ({ x }) => tf.zerosLike(x)],
  ['off the tape', ({ x, tape }) => tape.pause(() => x.square())],
  ['custom gradient', ({ x }) => nothing(x)],
])('a cut is blamed on %s, where it happens', (reason, cut) => {
  const { nodes, edges } = light((given) => {
    const { x, w, name } = given
    return name('after', name('cut', cut(given)).cast('float32').mul(w)).add(x)
  })
  expect(nodes).toMatchObject({ x: 'lit', loss: 'lit', cut: `cut: ${reason}`, after: 'cut off' })
  expect(edges).toEqual(['x -> loss'])
})

test('an assignment cuts, and so does not watching', () => {
  const assigned = light(({ x, name }) => name('copy', tf.variable(x.square())).mul(2))
  expect(assigned.nodes).toMatchObject({ copy: 'cut: assigned', loss: 'cut off' })
  const unwatched = light(
    ({ x, w }) => x.mul(w),
    () => tf.scalar(2),
  )
  expect(unwatched.nodes).toMatchObject({ loss: 'cut: not watched' })
})
