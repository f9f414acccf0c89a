// Writes entry/library.js, which is committed because it must exist before anything is built.
import { existsSync, readFileSync, writeFileSync } from 'node:fs'

const PATH = new URL('../entry/library.js', import.meta.url)

/** @param {readonly string[]} names What kernel/api/index.ts exports. */
export function writeLibraryEntry(names) {
  // The prefix is for reserved words, such as `function`, which can be exported but not declared.
  const lines = names.toSorted().map((name) => `const $${name} = tf.${name}; export { $${name} as ${name} }`)
  const text = `// Written by scripts/library-entry.js. The names are listed because \`export *\` needs a file that exists already.
import { pathToFileURL } from 'node:url'
import { builtFile } from './built.js'

const tf = await import(pathToFileURL(builtFile('kernel/api/index.js')).href)

${lines.join('\n')}
`
  if (!existsSync(PATH) || readFileSync(PATH, 'utf8') !== text) writeFileSync(PATH, text)
}
