import { existsSync, realpathSync } from 'node:fs'
import { applyEdit, type Edit } from '../../shared/notebook/edits.ts'
import type { Notebook } from '../../shared/notebook/document.ts'
import { serializeNotebook } from '../../shared/notebook/ipynb.ts'
import { packTape } from '../../shared/notebook/saved-tape.ts'
import type { KernelEvent, RunRequest } from '../../shared/protocol/kernel.ts'
import { whyNotWritten } from '../runtime/replace-file.ts'
import type { NotebookFile } from '../server/notebook-file.ts'
import { CommandError } from './command-error.ts'
import { fileWriter } from './output-file.ts'

/** What `--output` writes: the notebook with this run's outputs and tapes, and with none from an earlier run. */
export class ExecutedNotebook {
  private notebook: Notebook
  private readonly cellsByRun: Map<number, string> = new Map()
  private readonly writeFile: (make: () => Uint8Array) => boolean
  /** The file that was run, if that is also the one to write. */
  private readonly replaced: NotebookFile | undefined

  constructor(notebook: Notebook, input: NotebookFile, output: string) {
    if (!/\.ipynb$/i.test(output))
      throw new CommandError(`The name after --output must end in .ipynb, but is ${output}.`)
    this.writeFile = fileWriter(output)
    this.replaced = existsSync(output) && realpathSync(output) === input.path ? input : undefined
    this.notebook = notebook
    for (const { id } of notebook.cells) this.edit({ type: 'clear-outputs', cell: id })
  }

  started({ run, source, code }: RunRequest): void {
    this.cellsByRun.set(run, source)
    this.edit({ type: 'started', cell: source, source: code, executionCount: run })
  }

  listen(event: KernelEvent): void {
    const cell = 'run' in event ? this.cellsByRun.get(event.run) : undefined
    if (cell === undefined) return
    if (event.type === 'output') this.edit({ type: 'output', cell, output: event.output })
    if (event.type === 'tape-saved') this.edit({ type: 'tape-saved', cell, tape: packTape(event.bytes) })
    if (event.type === 'display-updated') {
      this.edit({ type: 'display-updated', cell, displayId: event.displayId, data: event.data })
    }
  }

  /** Says whether it could. A long run must not undo the edits that were made to its notebook meanwhile. */
  write(): boolean {
    const { replaced, notebook } = this
    try {
      if (!replaced?.hasChanged()) return this.writeFile(() => Buffer.from(serializeNotebook(notebook)))
      const copy = replaced.writeCopy(notebook, 'executed')
      console.error(
        `tapescope: ${replaced.path} changed while it ran, and is left as it is. The outputs are in ${copy}.`,
      )
    } catch (error) {
      console.error(`tapescope: The outputs cannot be written: ${whyNotWritten(error)}.`)
    }
    return false
  }

  private edit(edit: Edit): void {
    this.notebook = applyEdit(this.notebook, edit)
  }
}
