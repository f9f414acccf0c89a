// Bundles the kernel into dist/. Node takes about a millisecond to load a module, and a kernel has some five hundred.
import { build } from 'rolldown'
import { writeLibraryEntry } from './library-entry.js'
import { licenceNotices } from './licence-notices.js'

/** What is loaded by its path: the library, the command, and the first module of each process or thread. */
const PRODUCT = [
  'kernel/api/index',
  'kernel/cli/main',
  'kernel/cli/serve',
  'kernel/devices/tensorflow/link',
  'kernel/jupyter/main',
  'kernel/runtime/native/addon',
  'kernel/runtime/native/build',
  'kernel/session/kernel-main',
  'kernel/session/link/relay',
  'kernel/session/module-hooks',
]
/** What tests and benchmarks load in a process of their own. */
const TESTED = [
  'kernel/debugger/index',
  'kernel/runtime/hooks',
  'kernel/runtime/native/enums',
  'kernel/runtime/native/launch',
  'kernel/runtime/storage',
  'kernel/server/server',
  'kernel/session/session',
  'shared/notebook/document',
  'shared/notebook/ipynb',
  'shared/protocol/codec',
]

/**
 * The bundler would give cells a copy of the namespace, and `tf` must be the one that importing 'tapescope' gives.
 * @type {import('rolldown').Plugin}
 */
const oneNamespace = {
  name: 'one-namespace',
  resolveId: (id, importer = '') =>
    id === '../api/index.ts' && /session[\\/]session\.ts$/.test(importer)
      ? { id: '../api/index.js', external: true }
      : null,
}

const { output } = await build({
  input: Object.fromEntries([...PRODUCT, ...TESTED].map((name) => [name, `./${name}.ts`])),
  platform: 'node',
  plugins: [oneNamespace, licenceNotices('kernel')],
  // The `main` of some packages is a UMD file, whose requires cannot be followed.
  resolve: { mainFields: ['module', 'main'] },
  // These find files of their own at run time, or are loaded only when they are needed.
  external: ['open', 'papaparse', 'protobufjs', 'ws', 'yauzl', 'zeromq'],
  logLevel: 'warn',
  output: {
    dir: 'dist',
    keepNames: true,
    comments: { legal: true, jsdoc: false },
    minifyInternalExports: false,
    // Error reports tell the session's frames from the library's by their folder.
    chunkFileNames: ({ moduleIds }) =>
      `kernel/${moduleIds.some((id) => /kernel[\\/]session[\\/]/.test(id)) ? 'session' : 'bundled'}/[name]-[hash].js`,
  },
})

const library = output.find(({ fileName }) => fileName === 'kernel/api/index.js')
if (library?.type !== 'chunk') throw new Error('The bundle has no kernel/api/index.js.')
writeLibraryEntry(library.exports)
