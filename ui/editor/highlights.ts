import { StateEffect, StateField } from '@codemirror/state'
import { Decoration, type DecorationSet, EditorView } from '@codemirror/view'
import type { Match } from '../../shared/notebook/search.ts'

export interface Highlights {
  readonly matches: readonly Match[]
  /** Where the match that was gone to starts. */
  readonly active: number | undefined
}

const MATCH = Decoration.mark({ class: 'match' })
const ACTIVE = Decoration.mark({ class: 'match is-active' })

export const setHighlights = StateEffect.define<Highlights | undefined>()

/** Marks what a search has found. */
export const highlights = StateField.define<DecorationSet>({
  create: () => Decoration.none,
  update(drawn, { effects, changes, newDoc }) {
    const effect = effects.find((it) => it.is(setHighlights))
    if (effect === undefined) return drawn.map(changes)
    const { matches = [], active } = (effect.value as Highlights | undefined) ?? {}
    const visible = matches.filter(({ from, to }) => from < to && to <= newDoc.length)
    return Decoration.set(visible.map(({ from, to }) => (from === active ? ACTIVE : MATCH).range(from, to)))
  },
  provide: (field) => EditorView.decorations.from(field),
})
