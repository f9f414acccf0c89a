// Line numbers that mark breakpoints, and toggle them on a click or F9.
import { type Extension, RangeSet, StateEffect, StateField } from '@codemirror/state'
import { gutterLineClass, GutterMarker, keymap, lineNumbers } from '@codemirror/view'

const MARKER = new (class extends GutterMarker {
  override elementClass = 'line-breakpoint'
})()

export const setBreakpointLines = StateEffect.define<readonly number[]>()

const breakpointLines = StateField.define<readonly number[]>({
  create: () => [],
  update: (lines, { effects }) => (effects.find((it) => it.is(setBreakpointLines))?.value as number[]) ?? lines,
})

export function breakpointGutter(toggle: (line: number) => void): Extension {
  return [
    breakpointLines,
    gutterLineClass.compute([breakpointLines, 'doc'], (state) => {
      const lines = state.field(breakpointLines).filter((line) => line <= state.doc.lines)
      const markers = lines.map((line) => MARKER.range(state.doc.line(line).from))
      return RangeSet.of(markers, true)
    }),
    lineNumbers({
      domEventHandlers: {
        mousedown({ state }, block, event) {
          if ((event as MouseEvent).button !== 0) return false
          toggle(state.doc.lineAt(block.from).number)
          return true
        },
      },
    }),
    keymap.of([
      {
        key: 'F9',
        run({ state }) {
          toggle(state.doc.lineAt(state.selection.main.head).number)
          return true
        },
      },
    ]),
  ]
}
