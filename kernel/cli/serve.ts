import { existsSync, realpathSync, statSync } from 'node:fs'
import { basename, dirname, resolve } from 'node:path'
import open from 'open'
import { provideEngine } from '../runtime/native/build.ts'
import { provideReadyNotebook } from '../server/files/actions.ts'
import { opensAs } from '../server/files/openers.ts'
import { provideWelcome } from '../server/served-folder.ts'
import { type RunningServer, startServer } from '../server/server.ts'
import { CommandError } from './command-error.ts'
import { isTapePath, readTape } from './tape-files.ts'

/** The same port as last time keeps what the browser remembers, such as the console's history. */
const USUAL_PORTS = [...Array.from({ length: 10 }, (_, index) => 8642 + index), 0]

export interface ServeOptions {
  readonly port?: number
  readonly open: boolean
  readonly token?: string
}

async function locate(given: string): Promise<{ root: string; notebook: string; tape?: Buffer }> {
  const path = existsSync(given) ? realpathSync(given) : resolve(given)
  const stats = statSync(path, { throwIfNoEntry: false })
  if (stats?.isDirectory()) {
    try {
      return { root: path, notebook: provideWelcome(path) }
    } catch (error) {
      throw new CommandError(`${(error as Error).message} Name a notebook, or a folder that you can write to.`)
    }
  }
  if (isTapePath(given)) return { root: dirname(path), notebook: basename(given), tape: readTape(given) }
  if (stats && opensAs(path) === 'open') {
    const notebook = await provideReadyNotebook(dirname(path), basename(path)).catch((error: Error) => {
      throw new CommandError(`${given} cannot be opened: ${error.message}`)
    })
    return { root: dirname(path), notebook: basename(notebook) }
  }
  if (!/\.ipynb$/i.test(path)) {
    const advice = /\.m?[jt]s$/.test(path) ? ` To run it, use "tapescope run ${given}".` : ''
    throw new CommandError(stats ? `${given} is not a notebook.${advice}` : `There is no folder named ${given}.`)
  }
  if (!existsSync(dirname(path))) throw new CommandError(`There is no folder named ${dirname(given)}.`)
  return { root: dirname(path), notebook: basename(path) }
}

/** A kernel would do this too, but where nobody sees the progress, and a restart would cut it short. */
function buildEngineIfNeeded(): void {
  try {
    provideEngine()
  } catch (error) {
    throw new CommandError((error as Error).message)
  }
}

/** Serves until the process is told to stop. */
export async function serve(path: string, options: ServeOptions): Promise<RunningServer> {
  const { root, notebook, tape } = await locate(path)
  if (!tape) buildEngineIfNeeded()
  const ports = options.port === undefined ? USUAL_PORTS : [options.port]
  const server = await startServer({ root, notebook, tape, ports, token: options.token }).catch(
    (error: NodeJS.ErrnoException) => {
      const reason = error.code === 'EADDRINUSE' ? 'it is in use' : error.message
      throw new CommandError(`Cannot listen on port ${ports[0]}: ${reason}. Choose another with --port.`)
    },
  )

  // On exit, so that even a crash of the server saves the notebooks.
  process.on('exit', () => server.close().forEach((warning) => console.error(warning)))
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) process.on(signal, () => process.exit(0))

  console.log(
    `Tapescope is ${tape ? `showing ${path}` : `serving ${root}`}. Press Ctrl-C to stop.\n\n  ${server.url}\n`,
  )
  if (options.open) {
    const complain = (): void => console.error('No browser could be opened. Open the URL above in one.')
    await open(server.url).then((browser) => browser.on('error', complain), complain)
  }
  return server
}
