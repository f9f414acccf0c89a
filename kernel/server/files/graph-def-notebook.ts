// The notebook that a frozen TensorFlow model opens in: it imports the file, and differentiates it on made-up inputs.
import { readFileSync, statSync } from 'node:fs'
import { isFloat } from '../../../shared/dtype.ts'
import { decodeGraphDef, MAX_GRAPH_DEF_BYTES, type NodeDef } from '../../runtime/protos/graph-def.ts'
import { dtypeFromProto, shapeFromProto } from '../../runtime/protos/types.ts'
import type { ReadyNotebook } from './openers.ts'

/** For an axis after the first whose size the file leaves open. */
const GUESSED_SIZE = 32
const MAX_INPUTS = 100

/** A string literal. The file's own name may hold any character. */
const literal = (text: string): string => (/^[\w .:/>-]*$/.test(text) ? `'${text}'` : JSON.stringify(text))

function sampleOf({ attrs }: NodeDef): string {
  const dtype = dtypeFromProto(attrs.get('dtype')?.type) ?? 'float32'
  const declared = attrs.has('shape') ? shapeFromProto(attrs.get('shape')!.shape) : null
  const sizes = (declared ?? [null]).map((size, axis) => size ?? (axis === 0 ? 1 : GUESSED_SIZE))
  const shape = `[${sizes.join(', ')}]`
  const note = declared === null || declared.includes(null, 1) ? ' // the file leaves sizes open' : ''
  if (!isFloat(dtype)) return `tf.zeros(${shape}, '${dtype}'),${note}`
  return `tf.randomNormal(${shape})${dtype === 'float32' ? '' : `.cast('${dtype}')`},${note}`
}

export const graphDefNotebook: ReadyNotebook = (name, path) => {
  if (statSync(path).size > MAX_GRAPH_DEF_BYTES) throw new Error('a GraphDef cannot be larger than 2 GiB')
  const inputs = decodeGraphDef(readFileSync(path)).nodes.filter(({ op }) => op === 'Placeholder')
  const feeds = inputs.slice(0, MAX_INPUTS).map((input) => `  ${literal(`${input.name}:0`)}: ${sampleOf(input)}\n`)
  return [
    {
      type: 'markdown',
      source:
        '# A frozen TensorFlow model\n\n' +
        'Press **Run all** to see its graph and gradients. Then put in your own inputs and loss.',
    },
    {
      type: 'code',
      source: `import { readFile } from 'node:fs/promises'

const bytes = await readFile(${literal(name)})
const model = tf.importGraphDef(bytes, { trainable: true })
const { inputs, outputs, variables } = model
display({ inputs, outputs, variables: variables.length })`,
    },
    {
      type: 'code',
      source: `const feeds = {
${feeds.join('')}}
const tape = new tf.GradientTape()
const loss = tape.record(() => {
  const [output] = model.run(feeds)
  const target = tf.randomUniform(output.shape)
  return output.sub(target).square().mean()
})
const gradients = tape.gradient(loss, variables)`,
    },
  ]
}
