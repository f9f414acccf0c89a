// The table of raw ops, from `tf.listOps()`.

/** @typedef {import('../../kernel/api/index.ts').OpInfo} OpInfo */

const INTRODUCTION = `# Raw ops

These are the built-in ops, under the names that the debugger shows and that \`tf.execute(name, inputs, attrs)\` takes.
[libtensorflow](../tensorflow.md#tensorflows-other-ops) adds the rest of TensorFlow's.

An input's type is a dtype, or a name such as \`T\` that stands for one of those under *dtypes*. \`[]\` marks a list, which
is passed flattened. An attr with no default is required. *Float* is float32, float64, float16 and bfloat16, *integer* is
int32, int64 and uint8, and *any* is those and bool.`

/** @type {[string, string[]][]} */
const DTYPE_SETS = [
  ['any', ['float32', 'float64', 'float16', 'bfloat16', 'int32', 'int64', 'uint8', 'bool']],
  ['float', ['float32', 'float64', 'float16', 'bfloat16']],
  ['integer', ['int32', 'int64', 'uint8']],
]

/** @param {readonly unknown[]} dtypes */
function nameDTypes(dtypes) {
  let rest = dtypes.map(String)
  const names = []
  for (const [name, members] of DTYPE_SETS) {
    if (!members.every((dtype) => rest.includes(dtype))) continue
    names.push(name)
    rest = rest.filter((dtype) => !members.includes(dtype))
  }
  return [...names, ...rest].join(', ')
}

/** @param {unknown} value */
const literal = (value) => (typeof value === 'string' ? `'${value}'` : JSON.stringify(value))

/**
 * Each part of an op's signature, as text.
 * @param {OpInfo} op
 */
export function signatureOf({ inputs, outputs, attrs }) {
  /** @param {OpInfo['inputs'][number]} argument */
  const argument = ({ name, type, count }) => `${name}: ${type}${count ? '[]' : ''}`
  return {
    inputs: inputs.map(argument),
    outputs: outputs.map(argument),
    dtypes: attrs.flatMap(({ name, type, allowed }) =>
      type === 'type' && allowed ? [`${name}: ${nameDTypes(allowed)}`] : [],
    ),
    attrs: attrs
      .filter(({ inferred }) => !inferred)
      .map(({ name, type, allowed, default: usual }) => {
        const values = allowed && type !== 'type' ? allowed.map(literal).join(' or ') : type
        return `${name}: ${values}${usual === undefined ? '' : ` = ${literal(usual)}`}`
      }),
  }
}

/** @param {OpInfo[]} ops */
export function opsPage(ops) {
  /** @param {string[]} items */
  const cell = (items) => items.map((item) => `\`${item}\``).join('<br>')
  const rows = ops.map((op) => {
    const { inputs, outputs, dtypes, attrs } = signatureOf(op)
    const name = `**${op.name}**${op.stateful ? '<br>stateful' : ''}`
    const cells = [
      name,
      cell(inputs),
      cell(outputs),
      cell(attrs),
      dtypes.join('<br>'),
      op.differentiable ? 'yes' : 'no',
    ]
    return `| ${cells.join(' | ')} |`
  })
  return [
    INTRODUCTION,
    '',
    '| op | inputs | outputs | attrs | dtypes | gradient |',
    '|---|---|---|---|---|---|',
    ...rows,
  ].join('\n')
}
