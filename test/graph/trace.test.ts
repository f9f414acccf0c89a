import { afterEach, describe, expect, test, vi } from 'vitest'
import * as tf from '../../kernel/api/index.ts'
import { expectError, gradientOf, values, watching } from '../autodiff/support.ts'
import { counted, floats, opsOf } from './support.ts'

const INVALID = 'INVALID_ARGUMENT'
const BAD_STATE = 'FAILED_PRECONDITION'
const three = tf.scalar(3)

/** An op that notes each time that it runs. */
function logging(name, stateful) {
  const log: number[] = []
  const compute = ([x]) => (log.push(x.item()), x)
  tf.registerOp({ name, inputs: { x: 'T' }, outputs: { y: 'T' }, shape: ([x]) => [x.shape], compute, stateful })
  return { log, run: (x) => tf.execute(name, [x])[0] }
}

afterEach(() => vi.restoreAllMocks())

describe('the rules of tracing', () => {
  test('G1: a parameter has a dtype and a partial shape, and only a graph can have one', () => {
    const seen: unknown[] = []
    const f = tf.trace(
      (x, anything) => {
        const y = x.matMul(tf.ones([3, 5]))
        seen.push(x.dtype, x.shape, y.shape, anything.shape)
        return y
      },
      { signature: [floats(null, 3), { dtype: 'int32', shape: null }] },
    )
    expect(f(tf.ones([2, 3]), tf.ones([4], 'int32')).shape).toEqual([2, 5])
    expect(seen).toEqual(['float32', [null, 3], [null, 5], null])
    expect(f.graphFor().typeOf('x')).toEqual(floats(null, 3))
    expectError(() => tf.execute('Placeholder', [], { dtype: 'float32' }), INVALID, /only a graph/)
  })

  test('G2: traces are cached by dtype and shape, and by the value of host arguments', () => {
    const f = counted((x) => tf.mul(x, 2))
    const results = [tf.tensor([1, 2]), tf.tensor([3, 4]), tf.tensor([1, 2, 3]), 1, 2].map((x) => values(f(x)))
    expect([results, f.traces]).toEqual([[[2, 4], [6, 8], [2, 4, 6], 2, 4], 4])
    f(1)
    expect(f.traces).toBe(4)
    vi.spyOn(console, 'warn').mockImplementation(() => {})
    expect([f(tf.tensor([1, 2], [2], 'float64')).dtype, f.traces]).toEqual(['float64', 5])
  })

  test('G2: variables are cached by dtype and shape too, and each call changes its own', () => {
    const bump = counted((v) => v.assignAdd(1).mul(10))
    const [a, b] = [tf.variable(1), tf.variable(5)]
    expect(values([bump(a), bump(b), bump(a), a, b])).toEqual([20, 60, 30, 3, 6])
    expect(bump.traces).toBe(1)
  })

  test('G3: a signature gives one trace, and refuses misfits', () => {
    const f = counted((x) => x.mean(), { signature: [floats(null)] })
    expect([values([f(tf.tensor([1])), f(tf.tensor([1, 2]))]), f.traces]).toEqual([[1, 1.5], 1])
    expectError(() => f(tf.tensor([[1]])), INVALID, /float32\[\?\], but it is float32\[1,1\]/)
    expectError(() => f(tf.tensor([1], [1], 'int32')), INVALID, /but it is int32\[1\]/)
    expectError(() => f(1), INVALID, /but it is 1/)
    expectError(() => f(), INVALID, /takes 1/)
    expectError(() => tf.trace(() => 1, { signature: [floats(-1)] }), INVALID, /entry 0 of the signature/)
  })

  test('G4: captured numbers and tensors are frozen, and variables stay live', () => {
    let [k, t] = [2, tf.scalar(0)]
    const v = tf.variable(100)
    const f = counted((x) => x.mul(k).add(v).add(t))
    expect(f(tf.scalar(1)).item()).toBe(102)
    ;[k, t] = [3, tf.scalar(50)]
    expect(f(tf.scalar(1)).item()).toBe(102)
    v.assign(tf.scalar(200))
    expect([f(tf.scalar(1)).item(), f.traces]).toEqual([202, 1])
  })

  test('G5: variables may be made on the first call only', () => {
    let w
    const once = tf.trace((x) => (w ??= tf.variable(x.mul(2))).assignAdd(x).clone())
    expect(values([once(three), once(three), once(three), w])).toEqual([9, 12, 15, 15])
    const always = tf.trace((x) => tf.variable(1, true, 'fresh').add(x))
    expect(always(three).item()).toBe(4)
    expectError(() => always(three), BAD_STATE, /made the variable "fresh" after its first call/)
  })

  test('G5: stateful ops keep their order, and unused pure ops are dropped', () => {
    const v = tf.variable(0)
    const [noted, pure] = [logging('Noted', true), logging('Pure', false)]
    const f = tf.trace(() => {
      const first = v.assign(tf.scalar(1)).clone()
      noted.run(v)
      pure.run(v)
      noted.run(v.assignAdd(2))
      return [first, v]
    })
    expect(values([f(), f()])).toEqual([
      [1, 3],
      [1, 3],
    ])
    expect([noted.log, pure.log]).toEqual([[1, 3, 1, 3], []])
    expect(opsOf(f.graphFor())).not.toContain('Pure')
  })

  test('G6: a symbolic tensor cannot be read, branched on or used after its trace', () => {
    const reads = [(x) => x.item(), (x) => x.dataSync(), (x) => x.add(1).arraySync(), (x) => (x > 0 ? x : x.neg())]
    for (const read of reads)
      expectError(() => tf.trace(read)(three), BAD_STATE, /has no value while .* is being traced/)
    const v = tf.variable(1, true, 'v')
    expectError(() => tf.trace((x) => x.mul(v.item()))(three), BAD_STATE, /"v" cannot be read/)
    let leaked
    tf.trace((x) => (leaked = x.square()))(three)
    const uses = [() => leaked.add(1), () => leaked.item(), () => v.assign(leaked), tf.trace(() => leaked.neg())]
    for (const use of uses) expectError(use, BAD_STATE, /'Square:0' \(float32\[\]\) .* used after that trace/)
    expect(String(leaked)).toBe("symbolic tensor 'Square:0' (float32[])")
  })

  test('G6: shapes that are known to clash fail while tracing', () => {
    const add = (x, y) => x.add(y)
    expectError(
      () => tf.trace(add).graphFor(tf.ones([2]), tf.ones([3])),
      INVALID,
      /AddV2\(float32\[2\], float32\[3\]\)/,
    )
    const open = tf.trace(add, { signature: [floats(null, 2), floats(null, 3)] })
    expectError(() => open.graphFor(tf.ones([1, 2]), tf.ones([1, 3])), INVALID, /do not broadcast/)
    expectError(() => open.graphFor(), INVALID, /do not broadcast/)
  })

  test('G7: tapes and accumulators work through a call, to any order', () => {
    const cube = tf.trace((x) => x.mul(x).mul(x))
    expect(values([tf.grad(cube)(three), tf.grad(tf.grad(cube))(three)])).toEqual([27, 18])
    const forward = new tf.ForwardAccumulator(three, tf.scalar(2))
    expect(values(forward.jvp(forward.record(() => cube(three))))).toBe(54)
    const [v, captured] = [tf.variable(2), tf.scalar(5)]
    const f = tf.trace((x) => x.mul(v).mul(captured))
    expect(gradientOf([three, v, captured], () => f(three))).toEqual([10, 15, 6])
    expect(values(tf.grad(tf.trace(tf.grad(cube)))(three))).toBe(18)
  })

  test('G7: none stays none', () => {
    const z = tf.scalar(4)
    const f = tf.trace((x, other) => [x.square(), other.square()])
    expect(gradientOf([three, z], () => f(three, z)[0])).toEqual([6, null])
    expect(gradientOf(three, () => tf.trace((x) => tf.stopGradient(x).square())(three))).toBe(null)
  })

  test('G8: symbolic gradients add nodes, and are refused for computed tensors', () => {
    const graph = tf.trace((x, z) => (z.neg(), x.square())).graphFor(three, three)
    const before = graph.nodes.length
    const [dx, dz] = graph.addGradients(graph.outputs, ['x:0', 'z:0'], [tf.scalar(10)])
    expect([values(graph.run({ x: three }, [dx!])), dz]).toEqual([[60], null])
    expect(graph.nodes.slice(before).every(({ name }) => name.startsWith('gradients/'))).toBe(true)
    expect(graph.outputs).toEqual(['Square:0'])
    const [first] = graph.addGradients('Square', 'x')
    expect(values(graph.run({ x: three }, graph.addGradients(first!, 'x') as string[]))).toEqual([2])
    expectError(() => graph.addGradients([three.square()] as any, [three] as any), INVALID, /in no graph: use a tape/)
    expectError(() => graph.addGradients('Square', 'x', [tf.ones([2])]), INVALID, /must be float32\[\]/)
  })
})

describe('arguments and results', () => {
  test('tensors may be nested in arrays and objects, whose keys may come in any order', () => {
    const f = counted(({ a, b: [c], scale }) => ({ sum: a.sub(c).mul(scale), same: [a], label: 'x', none: null }))
    expect(values(f({ a: three, b: [tf.scalar(1)], scale: 2 }))).toEqual({ sum: 4, same: [3], label: 'x', none: null })
    expect([values(f({ scale: 2, b: [tf.scalar(2)], a: tf.scalar(9) }).sum), f.traces]).toEqual([14, 1])
  })

  test('host values that differ are never confused', () => {
    vi.spyOn(console, 'warn').mockImplementation(() => {})
    const f = counted(() => 0)
    const distinct = () => [
      0,
      -0,
      '0',
      0n,
      NaN,
      null,
      undefined,
      'null',
      [0],
      { 0: 0 },
      new Map([[0, 0]]),
      Int8Array.of(0),
    ]
    for (const value of [...distinct(), ...distinct(), Math.sin, Math.cos, Math.sin]) f(value)
    expect(f.traces).toBe(distinct().length + 2)
  })

  test('a variable that is both passed and captured is one variable', () => {
    const [w, u] = [tf.variable(2), tf.variable(10)]
    const f = tf.trace((v) => (v.assignAdd(1), v.add(w)))
    expect(values([f(u), f(w), f(u), f(w)])).toEqual([13, 6, 15, 8])
    const slope = tf.trace((sources) => {
      const tape = new tf.GradientTape()
      return tape.gradient(
        tape.record(() => w.square()),
        sources,
      )
    })
    expect(values([slope([w]), slope([u])])).toEqual([[8], [null]])
  })

  test('a call that follows many alike still gets its own trace', () => {
    const f = counted((...all) => tf.addN(all).sum())
    const [pair, v] = [tf.tensor([1, 2]), tf.variable(tf.tensor([5, 5]))]
    const others = [[pair.cast('int32')], [pair.reshape([2, 1])], [pair, pair], [v]]
    vi.spyOn(console, 'warn').mockImplementation(() => {})
    expect(values(others.map((args) => (f(pair), f(pair), f(...args))))).toEqual([3, 3, 6, 10])
    expect(f.traces).toBe(5)
  })

  test('a returned variable is its value at that point', () => {
    const v = tf.variable(1)
    const read = tf.trace(() => v)()
    v.assign(three)
    expect([read.item(), read instanceof tf.Variable]).toEqual([1, false])
  })

  test('placeholders are named after the parameters', () => {
    const f = tf.trace(function step(x, { y }: any, z) {
      return x.add(y).add(z)
    })
    const graph = f.graphFor(three, { y: three }, three)
    expect([graph.name, graph.inputs]).toEqual(['step', ['x:0', 'arg1_y:0', 'arg2:0']])
  })

  test('an async function is refused, and a failed trace leaves nothing behind', () => {
    expectError(() => tf.trace(async (x) => x)(three), INVALID, /returned a promise/)
    expect(three.add(1).item()).toBe(4)
  })

  test('repeated retracing warns once, and names the argument', () => {
    const warn = vi.spyOn(console, 'warn').mockImplementation(() => {})
    const scale = tf.trace((x, factor) => x.mul(factor), { name: 'scale' })
    for (let call = 0; call < 40; call++) scale(three, call % 4)
    expect(warn).not.toHaveBeenCalled()
    for (let factor = 10; factor < 30; factor++) scale(three, factor)
    expect(warn.mock.calls).toEqual([
      [expect.stringMatching(/scale was traced 5 times.*factor went from 13 to 14.*tf.scalar/)],
    ])
  })
})

describe('what a traced function may hold', () => {
  test('other traced functions, each traced once', () => {
    const inner = counted((x) => x.square())
    const outer = tf.trace((x) => inner(inner(x)).add(tf.trace((y) => y.mul(x))(x)))
    expect([values([outer(three), tf.grad(outer)(three), inner(three)]), inner.traces]).toEqual([[90, 114, 9], 1])
    const endless = tf.trace((x) => endless(x))
    expectError(() => endless(three), BAD_STATE, /calls itself without end/)
  })

  test('random ops draw afresh, and as they would eagerly', () => {
    const draw = () => (tf.randomNormal([1]), tf.randomUniform([3]).sub(tf.randomUniform([3])))
    const [eager, traced] = [draw, tf.trace(draw)].map((f) => (tf.setSeed(1), values([f(), f(), tf.randomNormal([])])))
    expect(traced).toEqual(eager)
    expect(traced[0]).not.toEqual(traced[1])
  })

  test('a custom gradient holds in both modes, and its host code runs once', () => {
    let rules = 0
    const steep = tf.customGrad((x: any, save: any) => {
      save([x.mul(10)])
      return { value: x.square(), gradFunc: (dy, [slope]) => (rules++, dy.mul(slope)) }
    })
    for (const options of [{}, { signature: [{ dtype: 'float32' as const, shape: null }] }]) {
      rules = 0
      const f = tf.trace((x) => steep(x), options)
      expect(values([f(three), tf.grad(f)(three), tf.grad(f)(tf.scalar(5)), tf.grad(tf.grad(f))(three)])).toEqual([
        9, 30, 50, 10,
      ])
      const forward = new tf.ForwardAccumulator(three, tf.scalar(2))
      expect([values(forward.jvp(forward.record(() => f(three)))), rules]).toEqual([60, 1])
    }
    expect(tf.trace(tf.grad(steep))(three).item()).toBe(30)
    const graph = tf.trace((x) => steep(x)).graphFor(three)
    expect(values(graph.run({ x: three }, graph.addGradients(graph.outputs, 'x') as string[]))).toEqual([30])
  })

  test('a recomputed function draws the same numbers again', () => {
    const masked = tf.recomputeGrad((x: tf.Tensor) => tf.dropout(x, 0.5))
    const x = tf.ones([40])
    for (const f of [tf.trace(tf.valueAndGrad(masked)), tf.valueAndGrad(tf.trace(masked))]) {
      const [first, second] = values([f(x), f(x)])
      expect([first.grad, second.grad]).toEqual([first.value, second.value])
      expect(first.value).not.toEqual(second.value)
    }
  })

  test('an op with no shape rule', () => {
    const compute = ([x]) => tf.tensor([...x.dataSync()].filter((value) => value > 0))
    tf.registerOp({ name: 'Positives', inputs: { x: 'T' }, outputs: { y: 'T' }, compute })
    const f = counted((x) => tf.execute('Positives', [x])[0].mean())
    expect([values([f(tf.tensor([1, -1, 3])), f(tf.tensor([-1, -1, 5]))]), f.traces]).toEqual([[2, 5], 1])
    const counting = tf.trace((x) => tf.scalar(tf.execute('Positives', [x])[0].size))
    expect(counting(tf.tensor([1, 2])).item()).toBe(2)
    expectError(() => counting(tf.tensor([1, -2])), BAD_STATE, /another shape than it did while tracing/)
  })

  test('a failure at run time names the op, after the effects before it', () => {
    const v = tf.variable(0)
    const f = tf.trace((index) => (v.assignAdd(1), tf.gather(tf.tensor([5, 6]), index)))
    expect(f(tf.scalar(1, 'int32')).item()).toBe(6)
    expectError(() => f(tf.scalar(2, 'int32')), INVALID, /^GatherV2.*node 'GatherV2'/)
    expect(v.item()).toBe(2)
    expectError(() => tf.trace((x) => tf.checkNumerics(x.log(), 'logs'))(tf.scalar(-1)), INVALID, /logs: found 1 NaN/)
  })

  test('an outer tape does not see through an assignment', () => {
    const v = tf.variable(0)
    const f = tf.trace((x) => v.assign(x.mul(2)).square())
    const tape = watching(three)
    const y = tape.record(() => f(three))
    expect(values(tape.gradient(y, [three, v]))).toEqual([null, 12])
  })
})

describe('devices', () => {
  const short = ({ device }) => device.slice(-5)

  test('nodes keep their scopes and colocations, and the rest run where the caller does', () => {
    const f = counted((x) => [tf.device('CPU:2', () => x.neg()), tf.colocateWith(x, () => x.exp()), x.add(1)])
    expect(f(three).map(short)).toEqual(['CPU:2', 'CPU:0', 'CPU:0'])
    const elsewhere = tf.device('CPU:3', () => tf.scalar(3))
    expect(tf.device('CPU:1', () => f(elsewhere)).map(short)).toEqual(['CPU:2', 'CPU:3', 'CPU:1'])
    const graph = f.graphFor(three)
    expect([graph.node('Neg').device, graph.node('Exp').colocateWith, f.traces]).toEqual(['/device:CPU:2', 'arg0:0', 1])
    expect(short(tf.colocateWith(elsewhere, () => three.neg()))).toBe('CPU:3')
  })

  test('a variable is made on the device of the first call, and updated where it lives', () => {
    let w
    const f = tf.trace(() => (w ??= tf.variable(tf.zeros([2]))).assignAdd(tf.ones([2])).sum())
    const results = [tf.device('CPU:1', f), f(), tf.device('CPU:1', f)]
    expect([values(results), results.map(short), short(w)]).toEqual([[2, 4, 6], ['CPU:1', 'CPU:0', 'CPU:1'], 'CPU:1'])
  })

  test('a gradient comes back to the device of its source', () => {
    const w = tf.device('CPU:2', () => tf.variable(2))
    const gradients = (x) => tf.grads((a, b) => tf.device('CPU:1', () => a.mul(b)))([x, w])
    expect(tf.trace(gradients)(three).map(short)).toEqual(gradients(three).map(short))
    const byTape = () => {
      const tape = new tf.GradientTape()
      return tape.gradient(
        tape.record(() => w.square()),
        w,
      )!
    }
    expect([short(tf.trace(byTape)()), values(tf.trace(byTape)())]).toEqual(['CPU:2', 4])
  })

  test('a gradient runs where its op did', () => {
    const f = tf.trace(tf.grad((x) => tf.device('CPU:2', () => x.square())))
    const steps = f
      .graphFor(three)
      .nodes.filter(({ name, op }) => name.includes('Square_grad') && op !== 'MoveGradient')
    expect([f(three).item(), new Set(steps.map(({ device }) => device))]).toEqual([6, new Set(['/device:CPU:2'])])
  })
})

describe('parts of a graph', () => {
  const w = tf.variable(2)
  const whole = tf.trace((x) => x.mul(w).square().mean(), { signature: [floats(null)] })

  test('toFunction cuts one out, live and differentiable', () => {
    const graph = whole.graphFor()
    const [head, tail] = [graph.toFunction(['x:0'], ['Mul:0']), graph.toFunction(['Mul:0'], ['Square:0', 'Mean:0'])]
    const x = tf.tensor([1, 2])
    expect(values([head(x), tail([x]), tail(tf.tensor([3]))])).toEqual([[[2, 4]], [[1, 4], 2.5], [[9], 9]])
    expect(gradientOf([x, w], () => tail(head(x))[1])).toEqual([[4, 8], 10])
    expectError(() => graph.toFunction([], ['Mean']), INVALID, /depends on 'x:0'/)
    expectError(() => head(x, x), INVALID, /a tensor for each of \[x:0\], but got 2/)
    expectError(() => head(three), INVALID, /'x:0' is float32\[\?\], but was given float32\[\]/)
  })

  test('symbolic gradients hold for every size, to second order', () => {
    const graph = whole.graphFor()
    const [dx, dw] = graph.addGradients(graph.outputs, ['x', 'Variable']) as string[]
    const [ddw] = graph.addGradients(dw, 'Variable') as string[]
    expect(values(graph.run({ x: tf.tensor([1, 2]) }, [dx, dw, ddw]))).toEqual([[4, 8], 10, 5])
    expect(values(graph.toFunction(['x'], [dx, dw, ddw])(tf.tensor([3])))).toEqual([[24], 36, 18])
  })

  test('they pass through composed nodes', () => {
    const graph = new tf.Graph()
    graph.addPlaceholder('float32', [], { name: 'x' })
    const op = { name: 'Cube', run: ([x]) => [x.square().mul(x)] }
    graph.addComposed({ op, inputs: ['x'], outputs: [{ dtype: 'float32', shape: null }] })
    expect(values(graph.run({ x: three }, graph.addGradients('Cube', 'x') as string[]))).toEqual([27])
  })
})
