import {
  acceptCompletion,
  autocompletion,
  closeCompletion,
  type Completion as Option,
  type CompletionContext,
  type CompletionResult,
  completionStatus,
  insertCompletionText,
  startCompletion,
} from '@codemirror/autocomplete'
import { syntaxTree } from '@codemirror/language'
import { type EditorState, type Extension, Prec } from '@codemirror/state'
import { keymap } from '@codemirror/view'
import type { Completion } from '../../shared/protocol/language.ts'
import { drawDescription } from './description.ts'
import { ask, offsetAt, positionAt } from './requests.ts'

const WORD = /[\p{ID_Continue}$#]*$/u
const WHOLE_WORD = /^[\p{ID_Continue}$#]*$/u

/** Whether the caret follows code on its line. There Tab completes and Shift-Tab explains; elsewhere they indent. */
export function followsCode({ doc, selection: { main } }: EditorState): boolean {
  return main.empty && doc.sliceString(doc.lineAt(main.head).from, main.head).trim() !== ''
}

/** Whether the list opens by itself. It does not while a new name is being made up. */
function isInvited({ state, pos }: CompletionContext): boolean {
  const { name } = syntaxTree(state).resolveInner(pos, -1)
  if (/Comment$|^(Number|RegExp|VariableDefinition)$/.test(name)) return false
  return name === 'String' || /[\p{ID_Continue}$#.]/u.test(state.sliceDoc(Math.max(0, pos - 1), pos))
}

async function complete(cell: string, context: CompletionContext): Promise<CompletionResult | null> {
  if (!context.explicit && !isInvited(context)) return null
  const { state, pos } = context
  const position = positionAt(state.doc, pos)
  const found = await ask({ type: 'complete', cell, position })
  if (found === undefined || found.length === 0) return null

  const wordStart = pos - WORD.exec(state.sliceDoc(Math.max(state.doc.lineAt(pos).from, pos - 200), pos))![0].length
  const rangeOf = ({ edit }: Completion): [number, number] =>
    edit?.range ? [offsetAt(state.doc, edit.range.start), offsetAt(state.doc, edit.range.end)] : [wordStart, pos]
  // In a string the text to match starts after the quote or the last slash, and may have any characters.
  const isInString = syntaxTree(state).resolveInner(pos, -1).name === 'String'
  const from = isInString ? rangeOf(found[0])[0] : wordStart
  const orders = [...new Set(found.map(({ order }) => order))].sort()

  const options = found.map((completion): Option => {
    const { label, kind, order, edit } = completion
    const [start, end] = rangeOf(completion)
    return {
      label,
      type: kind,
      boost: -10 * Math.min(orders.indexOf(order), 9),
      // An edit may take in the dot before the word, as `?.name` and `['a b']` do.
      apply: (view, _, at, to) => {
        const text = edit?.text ?? label.replace(/\?$/, '')
        view.dispatch(insertCompletionText(view.state, text, at + start - from, to + Math.max(0, end - pos)))
      },
      info: async () => {
        const description = await ask({ type: 'describe', cell, position, label })
        return description ? drawDescription(description) : null
      },
    }
  })
  return { from, options, validFor: isInString ? undefined : (text) => WHOLE_WORD.test(text) }
}

export function completion(cell: string): Extension {
  return [
    Prec.highest(
      keymap.of([
        // A list that is only on its way must not take the Esc that leaves the editor.
        { key: 'Escape', run: (view) => completionStatus(view.state) === 'pending' && (closeCompletion(view), false) },
        { key: 'Mod-Enter', run: (view) => (closeCompletion(view), false) },
      ]),
    ),
    autocompletion({ override: [(context) => complete(cell, context)], maxRenderedOptions: 50 }),
    Prec.high(
      keymap.of([
        { key: 'Tab', run: (view) => acceptCompletion(view) || (followsCode(view.state) && startCompletion(view)) },
      ]),
    ),
  ]
}
