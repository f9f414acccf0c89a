import type { MimeBundle } from '../../../shared/notebook/outputs.ts'

/** An output that is on show and can still change. */
export interface LiveDisplay {
  readonly id: string
  /** A loop may change it a million times a second, so this only marks it to be drawn again at the next flush. */
  readonly invalidate: () => void
  /** Draws it again now. */
  readonly send: () => void
}

/** Adds a live display to the calling cell. `render` gives its data, at once and after each change. */
export type OpenDisplay = (render: () => MimeBundle) => LiveDisplay
