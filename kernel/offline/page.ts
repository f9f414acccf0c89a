// Makes HTML that has a viewer and its content inside, and may fetch nothing.
import { createHash } from 'node:crypto'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { gzipSync } from 'node:zlib'
import { escapeMarkup } from '../../shared/html.ts'
import { CONTENT_ID, type OfflineContent } from '../../shared/offline-page.ts'
import { PACKAGE_ROOT } from '../runtime/package-root.ts'

type Kind = keyof OfflineContent

interface Viewer {
  readonly markup: string
  /** The text of each script that may run. */
  readonly scripts: readonly string[]
}

const UNPACK = `(async () => {
  for (const packed of document.querySelectorAll('[data-unpack]')) {
    const bytes = Uint8Array.from(atob(packed.textContent), (character) => character.charCodeAt(0))
    const element = document.createElement(packed.dataset.unpack)
    element.textContent = await new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream('gzip'))).text()
    document.body.append(element)
  }
})()`

const viewers = new Map<Kind, Viewer>()

function loadViewer(kind: Kind): Viewer {
  const read = (name: string): string => readFileSync(join(PACKAGE_ROOT, 'dist', 'offline', kind, name), 'utf8')
  const [style, script] = [read('viewer.css'), read('viewer.js')]
  // A Jupyter notebook holds a copy of the tape viewer for each tape, so that one is compressed.
  if (kind === 'tape') {
    const packed = (tag: string, text: string): string =>
      `<script type=text/plain data-unpack=${tag}>${gzipSync(text, { level: 9 }).toString('base64')}</script>`
    const markup = `${packed('style', style)}\n${packed('script', script)}\n<script>${UNPACK}</script>`
    return { markup, scripts: [UNPACK, script] }
  }
  // These would end the element or hide its end. In minified code they can only be in a string or a regular expression.
  const inline = script.replace(/<(?=\/script|!--)/gi, '\\x3c')
  return { markup: `<style>${style}</style>\n<script>${inline}</script>`, scripts: [inline] }
}

function policyFor({ scripts }: Viewer): string {
  const hashes = scripts.map((script) => `'sha256-${createHash('sha256').update(script).digest('base64')}'`)
  return [
    "default-src 'none'",
    `script-src ${hashes.join(' ')}`,
    'worker-src blob:',
    "style-src 'unsafe-inline'",
    'font-src data:',
    'img-src data: blob:',
    "base-uri 'none'",
    "form-action 'none'",
  ].join('; ')
}

export function offlinePage<Which extends Kind>(kind: Which, title: string, content: OfflineContent[Which]): string {
  const viewer = viewers.get(kind) ?? loadViewer(kind)
  viewers.set(kind, viewer)
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policyFor(viewer)}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="referrer" content="no-referrer">
<title>${escapeMarkup(title)}</title>
<link rel="icon" href="data:,">
</head>
<body>
<div id="root"></div>
<noscript>This page is drawn by the script inside it, which needs JavaScript to be on. It uses no network.</noscript>
<script type="application/json" id="${CONTENT_ID}">${JSON.stringify(content).replaceAll('<', '\\u003c')}</script>
${viewer.markup}
</body>
</html>
`
}
