// Builds the viewers that need no server, each as one script and one style sheet with all assets inside.
// `--mode notebook` is the page that `tapescope export` writes, and `--mode tape` the one that Jupyter shows under a cell.
import { fileURLToPath } from 'node:url'
import react from '@vitejs/plugin-react'
import { defineConfig, type Plugin } from 'vite'
import { licenceNotices } from './scripts/licence-notices.js'

/** A Jupyter notebook holds a copy of the viewer for each tape, so that one has only the fonts that formulas need. */
const TAPE_FONTS = /KaTeX_(Main-Regular|Math-Italic|Size[12]-Regular)/

function fewerFonts(mode: string): Plugin {
  const slimmed = (rule: string): string =>
    mode === 'tape' && !TAPE_FONTS.test(rule) ? '' : rule.replace(/,\s*url\([^)]*\.(woff|ttf)\)\s*format\([^)]*\)/g, '')
  return {
    name: 'fewer-fonts',
    enforce: 'pre',
    transform: (code, id) => (id.endsWith('.css') ? code.replace(/@font-face\s*\{[^}]*\}/g, slimmed) : undefined),
  }
}

function inUi(path: string): string {
  return fileURLToPath(new URL(`ui/${path}`, import.meta.url))
}

export default defineConfig(({ mode }) => ({
  root: 'ui',
  plugins: [fewerFonts(mode), react(), licenceNotices()],
  resolve: { alias: [{ find: /^.*\/layout\/start-worker\.ts$/, replacement: inUi('offline/start-worker.ts') }] },
  build: {
    outDir: `../dist/offline/${mode}`,
    emptyOutDir: true,
    assetsInlineLimit: () => true,
    cssCodeSplit: false,
    chunkSizeWarningLimit: 4000,
    reportCompressedSize: false,
    rolldownOptions: {
      input: inUi(`offline/${mode}.tsx`),
      output: { format: 'iife', entryFileNames: 'viewer.js', assetFileNames: 'viewer[extname]' },
    },
  },
}))
