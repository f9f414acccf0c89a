import { spawnSync } from 'node:child_process'
import { existsSync } from 'node:fs'
import { createRequire } from 'node:module'
import { delimiter, dirname, join } from 'node:path'
import { chromium } from 'playwright'

/** The headless shell comes first, because it opens a page sooner. */
const NAMES = [
  'chromium-headless-shell',
  'chromium',
  'chromium-browser',
  'google-chrome',
  'google-chrome-stable',
  'chrome.exe',
]

/** Keeps the browser from reaching for the network by itself. */
const QUIET = [
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
  '--disable-quic',
  '--no-first-run',
]

/** From TAPESCOPE_CHROMIUM, then PATH, then Playwright's own, which is installed if it is missing. */
function findChromium() {
  const given = process.env.TAPESCOPE_CHROMIUM
  if (given) {
    if (!existsSync(given)) throw new Error(`TAPESCOPE_CHROMIUM is "${given}", but there is no such file.`)
    return given
  }
  const folders = (process.env.PATH ?? '').split(delimiter).filter(Boolean)
  const onPath = NAMES.flatMap((name) => folders.map((folder) => join(folder, name))).find(existsSync)
  if (onPath) return onPath

  if (!existsSync(chromium.executablePath())) {
    const cli = join(dirname(createRequire(import.meta.url).resolve('playwright/package.json')), 'cli.js')
    spawnSync(process.execPath, [cli, 'install', '--no-shell', 'chromium'], { stdio: 'inherit' })
  }
  if (existsSync(chromium.executablePath())) return chromium.executablePath()
  throw new Error(
    'The browser tests need Chromium, and it could not be installed. Run "npx playwright install --with-deps ' +
      'chromium", put chromium on PATH, or set TAPESCOPE_CHROMIUM to a Chromium or Chrome executable.',
  )
}

export function launchChromium() {
  return chromium.launch({ executablePath: findChromium(), args: QUIET })
}
