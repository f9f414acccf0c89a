import type { Output } from './outputs.ts'

export const CELL_TYPES = ['code', 'markdown', 'raw'] as const
export type CellType = (typeof CELL_TYPES)[number]

/** What nbformat allows as a cell's id. */
export const CELL_ID = /^[\w-]{1,64}$/

/** A cell's latest run in the present kernel. It is never saved. */
export interface CellRun {
  readonly state: 'queued' | 'running' | 'done' | 'failed'
  /** The text that was run. The cell may have been edited since. */
  readonly source: string
  readonly milliseconds?: number
  readonly errorLine?: number
}

export interface Cell {
  readonly id: string
  readonly type: CellType
  readonly source: string
  readonly outputs: readonly Output[]
  readonly executionCount: number | null
  readonly run?: CellRun
  /** What last started in the present kernel. Unlike `run`, it outlasts being queued again. It is never saved. */
  readonly lastRun?: { readonly source: string; readonly count: number }
  /** What the cell had under each of its earlier types, which changing back returns. It is never saved. */
  readonly former?: Partial<Record<CellType, Pick<Cell, 'outputs' | 'executionCount' | 'otherFields'>>>
  /** The file's other fields, such as `metadata` and `attachments`, which are written back as they came. */
  readonly otherFields: Readonly<Record<string, unknown>>
}

export interface Notebook {
  readonly cells: readonly Cell[]
  readonly metadata: Readonly<Record<string, unknown>>
  /** The minor version of nbformat 4. A file keeps the one it came with. */
  readonly minorVersion: number
  readonly otherFields: Readonly<Record<string, unknown>>
}

/** The version of what Tapescope stores in a notebook's `metadata.tapescope`. */
const METADATA_VERSION = 1

export function newCellId(): string {
  return Math.random().toString(16).slice(2, 10).padEnd(8, '0')
}

export function newCell(id: string, type: CellType, source: string): Cell {
  return { id, type, source, outputs: [], executionCount: null, otherFields: { metadata: {} } }
}

export function newNotebook(): Notebook {
  return {
    cells: [newCell(newCellId(), 'code', '')],
    metadata: {
      kernelspec: { display_name: 'Tapescope', language: 'typescript', name: 'tapescope' },
      language_info: { file_extension: '.ts', mimetype: 'text/typescript', name: 'typescript' },
      tapescope: { version: METADATA_VERSION },
    },
    minorVersion: 5,
    otherFields: {},
  }
}

/** The language that a notebook says it is in, if that is one we cannot run. */
export function foreignLanguageOf({ metadata }: Notebook): string | undefined {
  const { language_info, kernelspec } = metadata as Record<string, Record<string, unknown> | undefined>
  const language = language_info?.name ?? kernelspec?.language
  return typeof language === 'string' && !/^(typescript|javascript|)$/i.test(language) ? language : undefined
}
