// A plugin for Rolldown and Vite that writes, beside a bundle, the licence of each package that went into it.
import { readdirSync, readFileSync, statSync } from 'node:fs'
import { join, posix } from 'node:path'

const NOTICES_FILE = 'THIRD-PARTY-NOTICES.txt'
/** The last `node_modules` in a path is the one that holds the file's own package. */
const PACKAGE_FOLDER = /^[^\0]*[\\/]node_modules[\\/](@[^\\/]+[\\/])?[^\\/]+/
/** Fonts are named by style sheets, and are no modules of the bundle. */
const PACKAGE_ASSET = /url\(\s*['"]?(@[^'")]+)/g

/** @param {string} folder */
function noticeOf(folder) {
  const { name, version, license, author } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'))
  const texts = readdirSync(folder)
    .filter((file) => /^(licen[cs]e|copying|notice)/i.test(file) && statSync(join(folder, file)).isFile())
    .map((file) => readFileSync(join(folder, file), 'utf8').trim())
  if (texts.length === 0 && !license) throw new Error(`${name} states no licence, so it cannot be bundled.`)
  const credit = `The package has no licence file.${author ? ` Its author is ${author.name ?? author}.` : ''}`
  const title = `${name} ${version}${license ? ` (${license})` : ''}`
  return [`${title}\n${'='.repeat(title.length)}`, ...(texts.length > 0 ? texts : [credit])].join('\n\n')
}

/**
 * @param {string} [folder] Where the file goes, within the bundle's folder.
 * @returns {import('rolldown').Plugin}
 */
export function licenceNotices(folder = '.') {
  return {
    name: 'licence-notices',
    async generateBundle(_, bundle) {
      const paths = Object.values(bundle).flatMap((file) => (file.type === 'chunk' ? file.moduleIds : []))
      for (const sheet of [...this.getModuleIds()].filter((id) => id.endsWith('.css'))) {
        paths.push(sheet)
        for (const [, asset] of readFileSync(sheet, 'utf8').matchAll(PACKAGE_ASSET)) {
          paths.push((await this.resolve(asset, sheet))?.id ?? '')
        }
      }
      const packages = new Set(paths.flatMap((path) => PACKAGE_FOLDER.exec(path)?.[0] ?? []))
      if (packages.size === 0) return
      const notices = [...new Set([...packages].map(noticeOf))].sort()
      const source = `${['This part of Tapescope includes the packages below.', ...notices].join('\n\n\n')}\n`
      this.emitFile({ type: 'asset', fileName: posix.join(folder, NOTICES_FILE), source })
    },
  }
}
