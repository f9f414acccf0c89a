import { realpathSync, statSync } from 'node:fs'
import { dirname } from 'node:path'
import type { FindingKind } from '../../shared/findings/finding.ts'
import { foreignLanguageOf, type Notebook } from '../../shared/notebook/document.ts'
import { savesTapes } from '../../shared/notebook/saved-tape.ts'
import { NotebookFile } from '../server/notebook-file.ts'
import { captureStreams } from '../session/capture-streams.ts'
import { Session } from '../session/session.ts'
import { CommandError } from './command-error.ts'
import { ExecutedNotebook } from './executed-notebook.ts'
import { FindingsReport, reportWriter } from './findings-report.ts'
import { tapeWriter } from './tape-files.ts'
import { TerminalOutput } from './terminal-output.ts'
import { TrackedSeries } from './tracked-series.ts'

export interface RunOptions {
  readonly report?: string
  readonly check?: boolean
  readonly ignore?: readonly FindingKind[]
  readonly tape?: string
  readonly output?: string
}

/** With `--check`, the exit status of a program that ran to its end but has findings. */
const HAS_FINDINGS = 2

function readNotebook(file: NotebookFile, given: string): Notebook {
  let notebook: Notebook
  try {
    notebook = file.read()
  } catch (error) {
    throw new CommandError(`${given} cannot be opened: ${(error as Error).message}.`)
  }
  const language = foreignLanguageOf(notebook)
  if (language) throw new CommandError(`${given} is a ${language} notebook, and Tapescope runs TypeScript.`)
  return notebook
}

/** Runs the code cells in order, and stops at the first that fails. */
async function runNotebook(session: Session, notebook: Notebook, executed?: ExecutedNotebook): Promise<boolean> {
  for (const [index, cell] of notebook.cells.filter(({ type }) => type === 'code').entries()) {
    const run = index + 1
    const request = { run, source: cell.id, label: `cell ${run}`, code: cell.source, executionCount: run }
    executed?.started(request)
    if (!(await session.execute(request))) return false
  }
  return true
}

/** Runs a file in this process. Like Node, it then stays until the file's timers and sockets are done. */
export async function run(given: string, options: RunOptions): Promise<void> {
  if (!statSync(given, { throwIfNoEntry: false })?.isFile()) throw new CommandError(`There is no file named ${given}.`)
  if (!/\.(m?[jt]s|ipynb)$/i.test(given)) throw new CommandError(`${given} is not a .ts, .js or .ipynb file.`)
  const path = realpathSync(given)
  const file = new NotebookFile(path)
  const notebook = /\.ipynb$/i.test(given) ? readNotebook(file, given) : undefined
  if (options.output !== undefined && !notebook)
    throw new CommandError(`--output is for notebooks, and ${given} is not one.`)
  const executed =
    notebook && options.output !== undefined ? new ExecutedNotebook(notebook, file, options.output) : undefined
  const writeTape = options.tape === undefined ? undefined : tapeWriter(options.tape)
  const writeReport = options.report === undefined ? undefined : reportWriter(options.report, path)
  // A notebook's paths are relative to its folder, as when it is served.
  if (notebook) process.chdir(dirname(path))
  process.argv = [process.execPath, path]

  const terminal = new TerminalOutput()
  const tracked = new TrackedSeries()
  const report = new FindingsReport(options.ignore ?? [])
  // To be saved, printed text has to pass through the session, which knows the cell that printed it.
  const uncaptured = executed ? captureStreams((output) => session.show(output)) : (action: () => void) => action()
  const session: Session = new Session({
    folder: dirname(path),
    savesTapes: executed && notebook && savesTapes(notebook),
    emit(event) {
      uncaptured(() => terminal.print(event))
      executed?.listen(event)
      tracked.listen(event)
      report.listen(event)
    },
  })
  const exitWithFailure = (): void => uncaptured(() => terminal.afterDrain(() => process.exit(1)))
  const fail = (error: unknown): void => {
    session.reportUncaught(error)
    exitWithFailure()
  }
  const failAsStuck = (): void => fail(new Error('The program is waiting for a promise that can no longer settle.'))
  process.on('uncaughtException', fail).on('unhandledRejection', fail).once('beforeExit', failAsStuck)
  const finish = (): void => {
    session.flush()
    terminal.printLiveDisplays()
    for (const output of tracked.outputs(session.recorder)) terminal.print(output)
    // The program may have called process.exit in the middle of its run.
    session.recorder.endRun()
    session.recorder.flush()
    process.stdout.write(report.text(session.recorder))
    if (writeReport?.(() => report.json(notebook)) === false) process.exitCode ||= 1
    if (writeTape?.(() => session.recorder.save()) === false) process.exitCode ||= 1
    if (executed?.write() === false) process.exitCode ||= 1
    if (options.check && report.findings.length > 0) process.exitCode ||= HAS_FINDINGS
  }
  process.on('exit', () => uncaptured(finish))

  if (notebook === undefined) await session.runFile(path).catch(fail)
  else if (!(await runNotebook(session, notebook, executed))) exitWithFailure()
  process.off('beforeExit', failAsStuck)
}
