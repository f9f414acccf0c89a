import { describe, expect, test, vi } from 'vitest'
import * as tf from '../../kernel/api/index.ts'
import { expectError, gradientOf, survivors, values, watching } from './support.ts'

const x = tf.scalar(3)
const pair = tf.tensor([1, 2])
const variable = (value, trainable = true) => tf.variable(tf.scalar(value), trainable)
const cube = (t) => t.mul(t).mul(t)

/** The identity, with a backward rule that reports what it was given. */
function spied(t, spy) {
  return tf.customGrad((input: tf.Tensor) => ({ value: input, gradFunc: (dy) => (spy(values(dy)), dy) }))(t)
}

describe('what a tape records', () => {
  test('T1: ops on watched floats, and nothing else', () => {
    expect(gradientOf(x, () => x.square())).toBe(6)
    const tape = new tf.GradientTape()
    expect(
      tape.gradient(
        tape.record(() => x.square()),
        x,
      ),
    ).toBeNull()
  })

  test('T2: watching is not retroactive', () => {
    const tape = new tf.GradientTape()
    const y = tape.record(() => {
      const a = x.square()
      tape.watch(x)
      return a.mul(x)
    })
    expect(values(tape.gradient(y, x))).toBe(9)
  })

  test('T3: only ops inside the scope', () => {
    const tape = watching(x)
    expect(tape.gradient(tape.record(() => x.square()).add(1), x)).toBeNull()
  })

  test('T3: a scope cannot span an await', () => {
    const tape = watching(x)
    expectError(() => tape.record(async () => x.square()), 'INVALID_ARGUMENT', /promise.*synchronous/)
    expect(
      values(
        tape.gradient(
          tape.record(() => x.square()),
          x,
        ),
      ),
    ).toBe(6)
  })

  test('T4: reading a trainable variable watches it, and a frozen one needs a watch', () => {
    const [v, u] = [variable(3), variable(2, false)]
    const tape = new tf.GradientTape()
    expect(
      values(
        tape.gradient(
          tape.record(() => v.mul(u)),
          [v, u],
        ),
      ),
    ).toEqual([2, null])
    expect(tape.watchedVariables()).toEqual([v])
    expect(gradientOf([v, u], () => v.mul(u))).toEqual([2, 3])
  })

  test('T5: without watchAccessedVariables only explicit watches count', () => {
    const [v, u] = [variable(3), variable(2)]
    const tape = watching(u, { watchAccessedVariables: false })
    expect(
      values(
        tape.gradient(
          tape.record(() => v.mul(u)),
          [v, u],
        ),
      ),
    ).toEqual([null, 3])
  })

  test('T6: a one-shot tape answers once, and a persistent one any number of times', () => {
    for (const first of ['gradient', 'jacobian']) {
      const tape = watching(x)
      const y = tape.record(() => x.square())
      expect(values(tape[first](y, x))).toBe(6)
      expectError(() => tape.gradient(y, x), 'FAILED_PRECONDITION', /persistent: true/)
      expectError(() => tape.jacobian(y, x), 'FAILED_PRECONDITION', /persistent: true/)
    }
    const tape = watching(x, { persistent: true })
    const y = tape.record(() => x.square())
    expect(values([tape.gradient(y, x), tape.jacobian(y, x), tape.gradient(y, x)])).toEqual([6, 6, 6])
  })

  test('T6: a refused request does not spend the tape', () => {
    const tape = watching(x)
    const y = tape.record(() => x.square())
    expectError(() => tape.gradient(y, x, { unconected: 'zero' } as any), 'INVALID_ARGUMENT', /"unconected"/)
    expect(values(tape.gradient(y, x))).toBe(6)
  })

  test('T7: a closed tape can be reopened, and an open one cannot', () => {
    const tape = watching(x)
    const a = tape.record(() => x.square())
    expectError(() => tape.record(() => tape.record(() => x)), 'FAILED_PRECONDITION', /already recording/)
    expect(
      values(
        tape.gradient(
          tape.record(() => a.mul(x)),
          x,
        ),
      ),
    ).toBe(27)
  })

  test('T8: reset drops entries and watches, on an open tape only', () => {
    const v = variable(2)
    const tape = watching(x)
    expectError(() => tape.reset(), 'FAILED_PRECONDITION', /inside tape.record/)
    const y = tape.record(() => {
      const a = v.square()
      tape.reset()
      return a.add(v.mul(x))
    })
    expect(values(tape.gradient(y, [x, v]))).toEqual([null, 3])
  })

  test('T9: pause affects that tape alone', () => {
    const [outer, inner] = [watching(x), watching(x)]
    const y = outer.record(() => inner.record(() => inner.pause(() => x.square()).mul(x)))
    expect(values([inner.gradient(y, x), outer.gradient(y, x)])).toEqual([9, 27])
    expectError(() => watching(x).pause(() => x), 'FAILED_PRECONDITION', /inside tape.record/)
  })

  test('T10: open tapes record backward ops', () => {
    const [outer, inner] = [watching(x), watching(x)]
    const slope = outer.record(() =>
      inner.gradient(
        inner.record(() => cube(x)),
        x,
      ),
    )!
    expect(values([slope, outer.gradient(slope, x)])).toEqual([27, 18])
  })

  test('T10: a tape that has closed does not', () => {
    const [outer, inner] = [watching(x), watching(x)]
    const y = outer.record(() => inner.record(() => cube(x)))
    expect(outer.gradient(inner.gradient(y, x)!, x)).toBeNull()
  })

  test('T10: a persistent tape records its own, to any order', () => {
    const tape = watching(x, { persistent: true })
    const orders = tape.record(() => {
      const first = tape.gradient(cube(x), x)!
      const second = tape.gradient(first, x)!
      return [first, second, tape.gradient(second, x)]
    })
    expect(values(orders)).toEqual([27, 18, 6])
  })

  test('T10: a variable read before a tape opened is a constant to it', () => {
    const v = variable(3)
    const [earlier, later] = [new tf.GradientTape(), new tf.GradientTape()]
    const y = earlier.record(() => cube(v))
    expect(
      later.gradient(
        later.record(() => earlier.gradient(y, v)!),
        v,
      ),
    ).toBeNull()
  })
})

describe('a request', () => {
  test('T11: a constant derivative is unconnected', () => {
    const inner = watching(x)
    expect(
      gradientOf(x, () =>
        inner.gradient(
          inner.record(() => x.mul(2)),
          x,
        ),
      ),
    ).toBeNull()
  })

  test('T12: a target that is a source starts with ones, watched or not', () => {
    expect(values(new tf.GradientTape().gradient(x, x))).toBe(1)
    expect(gradientOf(x, () => [x, x.square()])).toBe(7)
    const v = variable(3)
    expect(gradientOf(v, () => [v, v.square()])).toBe(7)
  })

  test('T13: targets are summed, repeats included', () => {
    const twice = (second) => gradientOf(x, () => ((y) => [y, second(y)])(x.square()))
    expect([twice((y) => y.mul(2)), twice((y) => y)]).toEqual([18, 12])
  })

  test('T14: a target that is no scalar is summed', () => {
    expect(gradientOf(pair, () => pair.square())).toEqual([2, 4])
  })

  test('T15: output gradients replace the ones, and are checked', () => {
    const seeded = (outputGradients) => gradientOf(pair, () => pair.square(), { outputGradients })
    expect(seeded(tf.tensor([10, 100]))).toEqual([20, 400])
    expect(seeded([null])).toEqual([2, 4])
    expectError(() => seeded(tf.scalar(1)), 'INVALID_ARGUMENT', /must be float32\[2\].*float32\[\]/)
    expectError(() => seeded(pair.cast('float64')), 'INVALID_ARGUMENT', /float64/)
    expectError(() => seeded([pair, pair]), 'INVALID_ARGUMENT', /1 targets, but 2/)
  })

  test('T16: unconnected is null, or zeros on request, and a connected zero stays', () => {
    expect(gradientOf([x, pair], () => x.square())).toEqual([6, null])
    expect(gradientOf([x, pair], () => x.square(), { unconnected: 'zero' })).toEqual([6, [0, 0]])
    expect(gradientOf(x, () => x.mul(0))).toBe(0)
  })

  test('T17: the result mirrors the sources, which may repeat or be intermediates', () => {
    const tape = watching(x)
    const y = tape.record(() => x.square())
    const z = tape.record(() => y.square())
    expectError(() => tape.gradient(z, { a: [x, null as any] }), 'INVALID_ARGUMENT', /a\[1\] is null/)
    expect(values(tape.gradient(z, { a: x, b: [x, y] }))).toEqual({ a: 108, b: [108, 18] })
  })

  test('T18: unused outputs feed zeros, and a rule with no gradient at all is skipped', () => {
    const four = tf.tensor([1, 2, 3, 4])
    expect(gradientOf(four, () => tf.split(four, 2)[0].mul(2))).toEqual([2, 2, 0, 0])
    const spy = vi.fn()
    expect(gradientOf(x, () => spied(x, spy).floor().add(x))).toBe(1)
    expect(spy).not.toHaveBeenCalled()
  })

  test('T19: contributions add up, and broadcast axes are summed out', () => {
    expect(gradientOf(x, () => x.mul(x).add(x).add(x))).toBe(8)
    const [column, three] = [tf.tensor([[1], [2]]), tf.tensor([1, 2, 3])]
    expect(gradientOf([column, three], () => column.mul(three))).toEqual([
      [[6], [6]],
      [3, 3, 3],
    ])
    expect(gradientOf(three, () => tf.gather(three, [0, 0, 2]))).toEqual([2, 0, 1])
  })

  test('T20: backward uses each value as it was read', () => {
    const v = variable(3)
    const tape = new tf.GradientTape({ persistent: true })
    const a = tape.record(() => v.square())
    v.assign(tf.scalar(10))
    const b = tape.record(() => a.add(v.square()))
    expect(values([tape.gradient(a, v), tape.gradient(b, v)])).toEqual([6, 26])
  })

  test('T21: neither an assignment nor a JS number carries a gradient', () => {
    const v = variable(0)
    expect(gradientOf([x, v], () => v.assign(x.mul(2)).square())).toEqual([null, 12])
    expect(gradientOf(x, () => tf.scalar(x.square().item()).mul(2))).toBeNull()
  })

  test('T24: no rule runs for an input that leads to no source', () => {
    const [z, spy] = [tf.scalar(2), vi.fn()]
    const tape = watching([x, z])
    expect(
      values(
        tape.gradient(
          tape.record(() => x.square().mul(spied(z, spy))),
          x,
        ),
      ),
    ).toBe(12)
    expect(spy).not.toHaveBeenCalled()
  })

  test('T25: an op with no rule is an error, and one that is not differentiable gives null', () => {
    tf.registerOp({
      name: 'Distinct',
      inputs: { x: 'T' },
      outputs: { y: 'T' },
      compute: ([t]) => tf.tensor([...new Set(t.dataSync())]),
    })
    expectError(
      () => gradientOf(pair, () => tf.execute('Distinct', [pair])),
      'FAILED_PRECONDITION',
      /Distinct has no gradient/,
    )
    expect(gradientOf(x, () => x.floor())).toBeNull()
  })

  test('T26: a jacobian has the shape of the target, then of the source', () => {
    const tape = watching([pair, x], { persistent: true })
    const [y, outer] = tape.record(() => [pair.square(), pair.reshape([2, 1]).mul(tf.tensor([1, 2, 3]))])
    expect(values(tape.jacobian(y, { pair, x }))).toEqual({
      pair: [
        [2, 0],
        [0, 4],
      ],
      x: null,
    })
    expect(values(tape.jacobian(y, x, { unconnected: 'zero' }))).toEqual([0, 0])
    expect(values(tape.jacobian(outer, pair))).toEqual([
      [
        [1, 0],
        [2, 0],
        [3, 0],
      ],
      [
        [0, 1],
        [0, 2],
        [0, 3],
      ],
    ])
  })

  test('T27: a batch jacobian takes the rows to be independent', () => {
    const [rows, column] = [
      tf.tensor([
        [1, 2],
        [3, 4],
      ]),
      tf.tensor([[1], [2]]),
    ]
    const tape = watching([rows, column], { persistent: true })
    const [squares, swapped] = tape.record(() => [rows.square(), column.reverse(0)])
    expect(values(tape.batchJacobian(squares, rows))).toEqual([
      [
        [2, 0],
        [0, 4],
      ],
      [
        [6, 0],
        [0, 8],
      ],
    ])
    expect(values(tape.batchJacobian(swapped, column))).toEqual([[[1]], [[1]]])
    expect(values(tape.batchJacobian(swapped, rows))).toEqual([[[0, 0]], [[0, 0]]])
    expectError(() => tape.batchJacobian(pair, rows), 'INVALID_ARGUMENT', /rank 2/)
    expectError(() => tape.batchJacobian(tf.ones([3, 2]), rows), 'INVALID_ARGUMENT', /\[3,2\] and \[2,2\]/)
  })

  test('T30: stopGradient passes the value and cuts the path', () => {
    expect(gradientOf(x, () => x.mul(tf.stopGradient(x)))).toBe(3)
    expect(gradientOf(x, () => tf.stopGradient(x))).toBeNull()
  })

  test('T32: integers give null, and watching one only warns', () => {
    expect(gradientOf(x, () => x.cast('int32').cast('float32'))).toBeNull()
    expect(gradientOf(x, () => x.cast('int32'))).toBeNull()
    const warn = vi.spyOn(console, 'warn').mockImplementation(() => {})
    const count = tf.scalar(3, 'int32')
    expect(gradientOf(count, () => [count, count.cast('float32').square()])).toBeNull()
    expect(warn).toHaveBeenCalledExactlyOnceWith(expect.stringMatching(/int32.*only floats/))
    warn.mockRestore()
  })

  test('an error inside record closes the scope', () => {
    const tape = watching(x)
    expect(() => tape.record(() => pair.add(tf.ones([3])))).toThrow()
    expect(tape.gradient(x.square(), x)).toBeNull()
  })
})

describe.each([1, 5000])('memory, with tensors of %i elements', (size) => {
  const source = tf.ones([size])

  test('T22: entries that nothing can reach go while the tape is open', async () => {
    const tape = watching(source)
    const held: any = {}
    tape.record(() => {
      held.a = source.exp()
      held.b = held.a.sin()
    })
    const references = [new WeakRef(held.a), new WeakRef(held.b)]
    delete held.a
    expect(await survivors(references)).toEqual([true, true])
    delete held.b
    expect(await survivors(references)).toEqual([false, false])
    expect(
      tape
        .gradient(
          tape.record(() => source.mul(2)),
          source,
        )!
        .dataSync()[0],
    ).toBe(2)
  })

  test.each([false, true])(
    'T23: a request frees the entries unless the tape is persistent (%s)',
    async (persistent) => {
      const tape = watching(source, { persistent })
      const references: WeakRef<object>[] = []
      const y = tape.record(() => {
        const inner = source.exp()
        references.push(new WeakRef(inner))
        return inner.sum()
      })
      tape.gradient(y, source)
      expect(await survivors(references)).toEqual([persistent])
      expect([y.size, tape.persistent]).toEqual([1, persistent])
    },
  )
})

describe('memory', () => {
  const large = tf.ones([5000])
  const sumOfExp = (references) => {
    const inner = large.exp()
    references.push(new WeakRef(inner))
    return inner.sum()
  }

  test('T23: large entries off the path go too, though their outputs are kept', async () => {
    const [tape, references] = [watching(large), []]
    const [target, ...kept] = tape.record(() => [1, 2, 3].map(() => sumOfExp(references)))
    tape.gradient(target, large)
    expect(await survivors(references)).toEqual([false, false, false])
    expect([kept.length, tape.persistent]).toEqual([2, false])
  })

  test('T23: large entries go with a persistent tape, though their outputs are kept', async () => {
    const references = []
    const kept = watching(large, { persistent: true }).record(() => sumOfExp(references))
    expect(await survivors(references)).toEqual([false])
    expect(kept.size).toBe(1)
  })

  test('T22: an open tape does not hold 4 GB of dropped results in a synchronous loop', () => {
    const wide = tf.ones([1_000_000])
    const before = process.memoryUsage().arrayBuffers
    let peak = 0
    watching(wide).record(() => {
      for (let round = 0; round < 500; round++) {
        wide.neg().neg()
        peak = Math.max(peak, process.memoryUsage().arrayBuffers - before)
      }
    })
    expect(peak).toBeLessThan(400e6)
  })

  test('state carried from tape to tape does not keep the earlier tapes', async () => {
    const v = variable(1)
    let state = tf.scalar(0)
    const first: WeakRef<object>[] = []
    for (let round = 0; round < 4; round++) {
      const tape = new tf.GradientTape()
      const loss = tape.record(() => {
        state = state.add(v)
        return v.square()
      })
      if (round === 0) first.push(new WeakRef(state))
      tape.gradient(loss, v)
    }
    expect(await survivors(first)).toEqual([false])
    expect(state.item()).toBe(4)
  })

  test('a chain of a million ops differentiates without recursion', () => {
    const one = tf.scalar(1, 'float64')
    const gradient = gradientOf(one, () => {
      let total = one
      for (let op = 0; op < 1_000_000; op++) total = total.add(one)
      return total
    })
    expect(gradient).toBe(Number((1_000_001).toPrecision(6)))
  })
})
