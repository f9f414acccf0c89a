// Lays the public API out as pages of the manual.

/**
 * @typedef {import('./surface.js').Entry} Entry
 * @typedef {{ name: string, title: string, about: string, sections: Record<string, RegExp> }} Page
 */

/**
 * An export goes in the first section whose pattern matches the file that declares it.
 * @type {Page[]}
 */
export const PAGES = [
  {
    name: 'tensors',
    title: 'Tensors and variables',
    about: 'their methods, dtypes and ranks',
    sections: {
      Tensors: /runtime\/(tensor|variable)$/,
      'Chained methods': /api\/methods\//,
      Buffers: /functions\/buffer/,
      'Dtypes and ranks': /shared\/dtype|runtime\/(rank|values)|api\/conversion/,
    },
  },
  {
    name: 'functions',
    title: 'Functions',
    about: 'everything that makes or computes a tensor',
    sections: {
      Creation: /functions\/(creation|grids|variables|wrap)/,
      'Random numbers': /functions\/random|runtime\/random/,
      Arithmetic: /functions\/arithmetic/,
      'Elementwise maths': /functions\/math|api\/step/,
      'Comparisons and logic': /functions\/logic/,
      Activations: /functions\/activations/,
      Reductions: /functions\/(reductions|statistics)/,
      Products: /functions\/(products|einsum)/,
      Shapes: /functions\/(shaping|joining|padding|blocks)/,
      'Indexing and searching': /functions\/(slicing|indexing|searching)/,
      Networks: /functions\/(convolution|pooling|volumes|networks)/,
      'Casts and copies': /functions\/identity/,
      'Fixed ranks': /functions\/ranked/,
      'Kept for TensorFlow.js code': /functions\/lifetime/,
      Namespaces: /namespaces\/(image|linalg|math|signal|util)/,
    },
  },
  {
    name: 'gradients',
    title: 'Gradients',
    about: 'tapes, accumulators, custom gradients and their checks',
    sections: {
      'Reverse mode': /autodiff\/(tape|structure|functional)/,
      'Forward mode': /autodiff\/accumulator/,
      'Your own derivatives': /autodiff\//,
    },
  },
  {
    name: 'training',
    title: 'Training',
    about: 'optimizers, losses and clipping',
    sections: {
      Optimizers: /api\/train\//,
      Losses: /namespaces\/losses|api\/reduction/,
      Clipping: /functions\/clipping/,
    },
  },
  {
    name: 'layers',
    title: 'Layers and models',
    about: 'with initializers, regularizers, metrics and callbacks',
    sections: {
      Layers: /layers\/(index|weight|initializers|regularizers)/,
      Models: /api\/layers\//,
    },
  },
  { name: 'io', title: 'Files', about: '`tf.io` and file systems', sections: { 'Reading and writing': /api\/io\// } },
  {
    name: 'runtime',
    title: 'Devices and the runtime',
    about: 'placement, executors, clusters, raw ops, resources and errors',
    sections: {
      Placement: /runtime\/(device-list|placement)/,
      Executors: /devices\/async/,
      'Parallel devices': /devices\/parallel|namespaces\/collective/,
      'Custom devices': /devices\/custom/,
      Clusters: /devices\/tensorflow/,
      'Raw ops': /api\/(raw-ops|register-op)/,
      'Scopes, resources and errors': /runtime\//,
    },
  },
  {
    name: 'graphs',
    title: 'Graphs',
    about: 'tracing, passes and GraphDef files',
    sections: { Tracing: /graph\/(tracing|tensor-type)/, Passes: /graph\/passes/, Graphs: /graph\/|graphdef\// },
  },
  {
    name: 'cells',
    title: 'Globals of cells',
    about: '`plot`, `backward` and the rest',
    sections: { Globals: /session\/cell-globals/ },
  },
  {
    name: 'types',
    title: 'Supporting types',
    about: 'options and operands that signatures name, and that are not exported',
    sections: { Types: /./ },
  },
]

/** Nearly every signature has these, so links to them would be noise. */
const EVERYDAY_TYPES = new Set(['Tensor', 'Rank', 'AnyRank', 'Operand', 'DType'])
const MAX_LINE_LENGTH = 110

/** @param {string} heading */
const anchorOf = (heading) =>
  heading
    .toLowerCase()
    .replace(/[^\w -]/g, '')
    .replaceAll(' ', '-')

/** @param {string} text */
const code = (text) => (text.includes('`') ? `\`\` ${text} \`\`` : `\`${text}\``)

/**
 * Keeps `<` in prose from being read as HTML.
 * @param {string} doc
 */
const prose = (doc) => doc.replace(/```[^]*?```|`[^`]*`|</g, (match) => (match === '<' ? '&lt;' : match))

/**
 * Puts each parameter of a long signature on a line of its own.
 * @param {string} declaration
 */
function wrapParameters(declaration) {
  if (declaration.length <= MAX_LINE_LENGTH) return declaration
  let depth = 0
  let isInList = false
  let isDone = false
  return declaration.replace(/=>|[<([{}\])>]|, /g, (token) => {
    if (isDone || token === '=>') return token
    if (token === ', ') return isInList && depth === 1 ? ',\n  ' : token
    depth += '<([{'.includes(token) ? 1 : -1
    if (token === '(' && depth === 1) isInList = true
    isDone = isInList && depth === 0
    return isDone ? ',\n)' : token === '(' && depth === 1 ? '(\n  ' : token
  })
}

/**
 * @typedef {{ heading: string, entry: Entry, page: string, section: string }} Placed
 * @param {Entry} entry
 * @param {string} prefix
 * @param {boolean} isExported
 * @returns {Placed[]}
 */
function place(entry, prefix, isExported) {
  // Of the types that are not exported, only the lists of chained methods belong with a topic.
  const candidates =
    isExported || (entry.file.includes('/methods/') && entry.name.endsWith('Methods'))
      ? PAGES.slice(0, -1)
      : PAGES.slice(-1)
  for (const { name: page, sections } of candidates) {
    const section = Object.keys(sections).find((title) => sections[title].test(entry.file))
    if (section === undefined) continue
    const heading = prefix + entry.name
    const members = entry.kind === 'namespace' ? entry.members : []
    return [
      { heading, entry, page, section },
      ...members.map((member) => ({ heading: `${heading}.${member.name}`, entry: member, page, section })),
    ]
  }
  throw new Error(`No section of the reference takes ${entry.name}, from ${entry.file}. Add one to PAGES.`)
}

/**
 * @param {Placed} placed
 * @param {(name: string) => string} linkTo
 */
function entryText({ heading, entry }, linkTo) {
  const members = entry.kind === 'namespace' ? [] : entry.members
  const declarations = entry.declarations.map((text) => (entry.kind === 'function' ? wrapParameters(text) : text))
  const bullets = members.map(({ declarations, doc }) => {
    const text = [declarations.map(code).join('<br>'), prose(doc)].filter(Boolean).join('<br>\n')
    return `- ${text.replace(/\n(?=.)/g, '\n  ')}`
  })
  const mentions = new Set([entry, ...members].flatMap(({ mentions }) => mentions))
  const links = [...mentions].filter((name) => name !== entry.name && !EVERYDAY_TYPES.has(name)).map(linkTo)
  return [
    `### ${heading}`,
    declarations.length > 0 && `\`\`\`ts\n${declarations.join('\n')}\n\`\`\``,
    prose(entry.doc),
    bullets.join('\n'),
    links.length > 0 && `Types: ${links.join(', ')}`,
  ]
    .filter(Boolean)
    .join('\n\n')
}

/**
 * @param {import('./surface.js').Surface} surface
 * @returns {Map<string, string>} the text of each page, by its name
 */
export function apiPages({ library, globals, supporting }) {
  const all = [
    ...library.flatMap((entry) => place(entry, 'tf.', true)),
    ...globals.flatMap((entry) => place(entry, '', true)),
    ...supporting.flatMap((entry) => place(entry, '', false)),
  ]
  // An anchor ignores case, so `tf.Sequential` and `tf.sequential` are told apart by a number, in the page's order.
  const ordered = PAGES.flatMap(({ name, sections }) =>
    Object.keys(sections).flatMap((title) => all.filter(({ page, section }) => page === name && section === title)),
  )
  /** @type {Map<Placed, string>} */
  const anchors = new Map()
  for (const placed of ordered) {
    const anchor = anchorOf(placed.heading)
    const earlier = [...anchors.keys()].filter(
      ({ page, heading }) => page === placed.page && anchorOf(heading) === anchor,
    )
    anchors.set(placed, earlier.length === 0 ? anchor : `${anchor}-${earlier.length}`)
  }
  /** @param {string} name */
  const linkTo = (name) => {
    const targets = all.filter(({ entry }) => entry.name === name)
    if (targets.length !== 1) throw new Error(`${targets.length} public types are named ${name}. Rename one.`)
    return `[${name}](${targets[0].page}.md#${anchors.get(targets[0])})`
  }
  return new Map(
    PAGES.map(({ name, title, sections }) => {
      const parts = Object.keys(sections).flatMap((section) => {
        const entries = ordered.filter((placed) => placed.page === name && placed.section === section)
        const index = entries
          .map((placed) => `[${placed.heading.replace(/^tf\./, '')}](#${anchors.get(placed)})`)
          .join(' · ')
        const heading = Object.keys(sections).length > 1 ? [`## ${section}`] : []
        return [...heading, index, ...entries.map((placed) => entryText(placed, linkTo))]
      })
      return [name, [`# ${title}`, ...parts].join('\n\n')]
    }),
  )
}
