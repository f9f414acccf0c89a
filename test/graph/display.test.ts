import { readFileSync } from 'node:fs'
import { expect, onTestFinished, test } from 'vitest'
import * as tf from '../../kernel/api/index.ts'
import { describeStages } from '../../kernel/session/display/stages.ts'
import { MAX_STAGE_NODES, nodesOfStage, stagesDisplaySchema, stagesText } from '../../shared/notebook/stages-display.ts'
import { levelOf } from '../../ui/outputs/stages/level.ts'
import { fixture } from '../graphdef/files.ts'

const NONE = new Set<string>()
const TEXT = `Graph f, with 5 nodes
  x = Placeholder  f32[?,3]
  Cos = Cos(x)  f32[?,3]
  Const = Const(0)  f32[]
  Exp = Exp(Const)  f32[]
  Mul = Mul(x, Exp)  f32[?,3]
after dead-node removal: 4
after constant folding: 3
after algebraic simplification: 1
after common subexpressions: no change`

const small = () =>
  tf
    .trace((x: tf.Tensor) => (x.cos(), x.mul(tf.scalar(0).exp())), {
      name: 'f',
      signature: [{ dtype: 'float32', shape: [null, 3] }],
    })
    .graphFor()

test('a graph is listed with what each pass leaves', () => {
  expect(stagesText(stagesDisplaySchema.parse(describeStages(small())))).toBe(TEXT)
})

test('the first version of the saved form still opens', () => {
  const saved = JSON.parse(readFileSync(new URL('fixtures/stages-v1.json', import.meta.url), 'utf8'))
  expect(stagesText(stagesDisplaySchema.parse(saved))).toBe(TEXT)
  expect(stagesDisplaySchema.safeParse({ ...saved, nodes: saved.nodes.slice(1) }).success).toBe(false)
})

test('a pass that fails leaves the graph in view, with the reason', () => {
  onTestFinished(tf.registerGraphPass({ version: 1, name: 'bad', run: (editor) => editor.remove('x') }))
  expect(stagesText(describeStages(small()))).toMatch(/Mul = Mul\(x, Exp\).*\nThe pass "bad" failed/)
})

test('a long graph is cut short, and says how long it is', () => {
  const chain = tf.trace((x) => Array.from({ length: MAX_STAGE_NODES + 9 }).reduce((h: any) => h.sin(), x))
  const display = stagesDisplaySchema.parse(describeStages(chain.graphFor(tf.scalar(1))))
  expect([display.nodes.length, display.stages[4].count]).toEqual([MAX_STAGE_NODES, MAX_STAGE_NODES + 10])
})

test.each(['convolutional', 'attention', 'lstm'])(
  'each op of a frozen %s model can be reached by opening scopes',
  (name) => {
    const nodes = nodesOfStage(describeStages(tf.importGraphDef(fixture(`${name}.pb`))), 0)
    const reached = new Set<string>()
    const scopes = new Set([''])
    for (const scope of scopes) {
      levelOf(nodes, scope, NONE, NONE).forEach((card, at) => {
        expect(card.inputs.every((input) => input < at)).toBe(true)
        if (card.kind === 'scope') scopes.add(card.name)
        else if (card.kind === 'node') reached.add(card.name)
      })
    }
    expect(scopes.size).toBeGreaterThan(1)
    expect(nodes.filter((node) => node.inputs.length > 0 && !reached.has(node.name))).toEqual([])
  },
)
