import { createRequire } from 'node:module'
import { findOrBuildAddon } from '../../runtime/native/build.ts'

/** What `native/tensorflow/binding.cc` exports, and the program that was built with it. */
interface Link {
  readonly hostProgram: string
  readonly makePipe: () => [readEnd: number, writeEnd: number]
  readonly waitForInput: (descriptor: number, milliseconds: number) => boolean
  readonly watch: (object: object, id: number) => void
  readonly takeCollected: () => number[]
  /** Windows has no such thing. */
  readonly replaceProcess?: (program: string, args: readonly string[], environment: readonly string[]) => never
}

let loaded: Link | undefined

/** Built and loaded at the first call. */
export function link(): Link {
  if (loaded !== undefined) return loaded
  const path = findOrBuildAddon('tensorflow')
  const hostProgram = path.replace(/\.node$/, process.platform === 'win32' ? '-host.exe' : '-host')
  return (loaded = { ...(createRequire(import.meta.url)(path) as Link), hostProgram })
}
