import { expect, test } from 'vitest'
import * as tf from '../../kernel/api/index.ts'
import { completenessOf } from '../../kernel/jupyter/completeness.ts'
import { answerAboutCode } from '../../kernel/session/completion.ts'

const refuse = () => expect.unreachable()
const variables = new Map<string, unknown>([
  ['tf', { ...tf }],
  ['weights', tf.ones([2, 3])],
  ['weightDecay', 0.1],
  ['größe', { 'not a name': { inner: 1 }, 値: 2, _hidden: 3, list: [{ first: 1 }] }],
  ['trapped', new Proxy({ a: 1 }, { ownKeys: refuse, get: refuse, getOwnPropertyDescriptor: refuse })],
  ['long', new Float32Array(50_000_000)],
])

/** `‸` marks the cursor, which is otherwise at the end. */
function ask(kind: 'complete' | 'inspect', marked: string) {
  const cursor = marked.includes('‸') ? marked.indexOf('‸') : marked.length
  return answerAboutCode({ kind, code: marked.replace('‸', ''), cursor }, variables)
}

test.each([
  ['1 + weig', ['weightDecay', 'weights']],
  ['[...weig', ['weightDecay', 'weights']],
  ['[...Math.ran', ['random']],
  ['tf.train.adam', ['adam', 'adamax', 'adamw']],
  ['tf.matmul', ['matMul']],
  ['weights\n  .arrayS‸ + 1', ['arraySync']],
  ['weights?.shape.len', ['length']],
  ['weights!.dty', ['dtype']],
  ['weightDecay.toFix', ['toFixed']],
  ['größe.', ['list', '値']],
  ['größe._', ['_hidden']],
  ['größe.list[0].f', ['first']],
  ["größe['not a name'].", ['inner']],
  ['long.subar', ['subarray']],
  ['instanceo', ['instanceof']],
  ['tf.irff', []],
  ['f().weights.sha', []],
  ['missing.', []],
  ['trapped.', []],
  ['trapped.a.toF', []],
])('%j completes to %j', (code, matches) => {
  expect(ask('complete', code).matches).toEqual(matches)
})

test.each([
  ['wei‸ghts.add(1)', /float32\[2, ?3\][^]*CPU:0/],
  ['tf.matMul', /^function matMul\(a, b, transposeA = false, transposeB = false\)$/],
  ['tf.matMul(tf.ones([1]), ', /^function matMul\(/],
  ['new tf.GradientTape', /^class GradientTape\(options/],
  ['weightDecay', /^0.1$/],
])('%j is described', (code, description) => {
  expect(ask('inspect', code).description).toMatch(description)
})

test.each([
  ['', 'complete'],
  ['const a: number = await f()', 'complete'],
  ['{ a: 1, b: 2 }', 'complete'],
  ['1 +', 'incomplete'],
  ['f(1,\n  2, // more\n', 'incomplete'],
  ['tape.record(() => {\n  const a = 1', 'incomplete'],
  ['const f = (x: number) =>', 'incomplete'],
  ['interface A {', 'incomplete'],
  ['{ a: 1, b: [', 'incomplete'],
  ['`a\nb', 'incomplete'],
  ['/* a', 'incomplete'],
  ['x.', 'incomplete'],
  ['"open', 'invalid'],
  ['1 +* 2', 'invalid'],
  ['f())', 'invalid'],
])('%j is %s', (code, status) => {
  expect(completenessOf(code).status).toBe(status)
})
