import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { CELL_TYPES } from '../../shared/notebook/document.ts'
import { applyEdit, type EditedNotebook, inverseOf, type UserEdit } from '../../shared/notebook/edits.ts'
import { parseNotebook, serializeNotebook } from '../../shared/notebook/ipynb.ts'
import { matchesIn, patternOf, type Query, replaceIn } from '../../shared/notebook/search.ts'
import { notebookText } from '../server/served.ts'

function example(): EditedNotebook {
  const notebook = parseNotebook(notebookText(['a', { markdown: '![](attachment:p)' }, 'c']))
  const output = { output_type: 'stream', name: 'stdout', text: 'out' } as const
  const attachments = { p: { 'image/png': 'AAAA' } }
  return applyEdit(applyEdit(notebook, { type: 'output', cell: 'c1', output }), {
    type: 'attach',
    cell: 'c2',
    attachments,
  })
}

test('any edits are taken back by their inverses, outputs and images included', () => {
  const [cell, index] = [fc.constantFrom('c1', 'c2', 'c3', 'c4', 'c5'), fc.nat(5)]
  const [cellType, source] = [fc.constantFrom(...CELL_TYPES), fc.constantFrom('', 'x')]
  const edit = fc.oneof(
    fc.record({ type: fc.constant('insert'), cell: fc.uuid(), index, cellType, source }),
    fc.record({ type: fc.constantFrom('undelete', 'move'), cell, index }),
    fc.record({ type: fc.constant('delete'), cell }),
    fc.record({ type: fc.constant('set-source'), cell, source }),
    fc.record({ type: fc.constant('set-type'), cell, cellType }),
  ) as fc.Arbitrary<UserEdit>
  const property = fc.property(fc.array(edit, { maxLength: 12 }), (edits) => {
    let notebook = example()
    const inverses: UserEdit[] = []
    for (const one of edits) {
      // Only another page can type into a deleted cell, and its typing is kept.
      if (one.type === 'set-source' && !notebook.cells.some(({ id }) => id === one.cell)) continue
      const inverse = inverseOf(notebook, one)
      if (inverse) inverses.unshift(inverse)
      notebook = applyEdit(notebook, one)
    }
    expect(serializeNotebook(inverses.reduce(applyEdit, notebook))).toBe(serializeNotebook(example()))
  })
  fc.assert(property, { seed: 1, numRuns: 300 })
})

describe('find and replace', () => {
  const query = (text: string, options: Partial<Query> = {}): Query => {
    return { text, matchesCase: false, isWholeWord: false, isPattern: false, ...options }
  }
  const starts = (source: string, asked: Query) => matchesIn(source, patternOf(asked)!).map(({ from }) => from)

  test('plain text has no special characters, in the query or its replacement', () => {
    expect(starts('a.b(c) axb(c)', query('A.b('))).toEqual([0])
    expect(starts('a A', query('A', { matchesCase: true }))).toEqual([2])
    expect(replaceIn('x + x', query('x'), '$& \\n')).toBe('$& \\n + $& \\n')
  })

  test('a whole word is a whole name', () => {
    expect(starts('x $x x1 θx x.x', query('x', { isWholeWord: true }))).toEqual([0, 11, 13])
  })

  test('patterns take groups, anchors and needless escapes', () => {
    const pattern = (text: string) => query(text, { isPattern: true })
    expect(replaceIn('f(a)\r\nf(b)', pattern('^f\\((\\w)\\)$'), '$1\\t')).toBe('a\t\nb\t')
    expect(replaceIn('a-b a-b', pattern('(?<=a)\\-'), '+', 5)).toBe('a-b a+b')
    expect(() => patternOf(pattern('('))).toThrow('Unterminated group')
  })
})
