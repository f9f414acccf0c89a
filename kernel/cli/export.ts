import { realpathSync, statSync } from 'node:fs'
import { basename } from 'node:path'
import { type Cell, foreignLanguageOf } from '../../shared/notebook/document.ts'
import { serializeNotebook } from '../../shared/notebook/ipynb.ts'
import { openSavedTape, savedTapeOf, savesTapes, withSavedTape } from '../../shared/notebook/saved-tape.ts'
import { TapeFileError } from '../../shared/tape-file/container.ts'
import { offlinePage } from '../offline/page.ts'
import { NotebookFile } from '../server/notebook-file.ts'
import { CommandError } from './command-error.ts'
import { fileWriter } from './output-file.ts'

/** A page is passed around, so it holds only what it shows: no other metadata, and no tape that would not open. */
function exportedCell(cell: Cell, label: string): Cell {
  const bare = { ...cell, otherFields: { metadata: {}, attachments: cell.otherFields.attachments } }
  try {
    return openSavedTape(cell) ? withSavedTape(bare, savedTapeOf(cell)) : bare
  } catch (error) {
    if (!(error instanceof TapeFileError)) throw error
    console.error(`The tape of ${label} is left out, because ${error.message}.`)
    return bare
  }
}

/** Writes one page with a notebook's text, outputs and saved tapes. It runs nothing. */
export function exportNotebook(given: string, options: { output?: string }): void {
  if (!statSync(given, { throwIfNoEntry: false })?.isFile()) throw new CommandError(`There is no file named ${given}.`)
  if (!/\.ipynb$/i.test(given)) throw new CommandError(`${given} is not a notebook: its name does not end in .ipynb.`)
  const { output = given.replace(/\.ipynb$/i, '.html') } = options
  if (!/\.html?$/i.test(output)) throw new CommandError(`The name after -o must end in .html, but is ${output}.`)
  const write = fileWriter(output)
  let notebook
  try {
    notebook = new NotebookFile(realpathSync(given)).read()
  } catch (error) {
    throw new CommandError(`${given} cannot be opened: ${(error as Error).message}.`)
  }

  const codeCells = notebook.cells.filter(({ type }) => type === 'code')
  const cells = notebook.cells.map((cell) => exportedCell(cell, `cell ${codeCells.indexOf(cell) + 1}`))
  const name = basename(given)
  const text = serializeNotebook({ cells, metadata: {}, minorVersion: 5, otherFields: {} })
  const page = Buffer.from(offlinePage('notebook', name, { name, text }))
  if (!write(() => page)) return void (process.exitCode = 1)

  const tapes = cells.filter((cell) => savedTapeOf(cell) !== undefined).length
  console.log(
    `Wrote ${output} (${(page.length / 1e6).toFixed(1)} MB), with ${tapes} ${tapes === 1 ? 'tape' : 'tapes'}.`,
  )
  if (tapes > 0 || foreignLanguageOf(notebook)) return
  const first = savesTapes(notebook) ? '' : 'remove "saveTapes": false from its metadata, and '
  console.error(
    `No tapes are saved with this notebook. To get them, ${first}run its cells in Tapescope, or use ` +
      `"tapescope run ${given} --output ${given}". Then export it again.`,
  )
}
