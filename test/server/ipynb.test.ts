import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, onTestFinished, test } from 'vitest'
import { NotebookFile } from '../../kernel/server/notebook-file.ts'
import { PLOT_MIME, plotDisplaySchema, TENSOR_MIME, tensorDisplaySchema } from '../../shared/notebook/displays.ts'
import { applyEdit, type Edit } from '../../shared/notebook/edits.ts'
import { parseNotebook, serializeNotebook } from '../../shared/notebook/ipynb.ts'
import { appendOutput, isRich, type Output } from '../../shared/notebook/outputs.ts'
import { openSavedTape, packTape, savedTapeOf, unpackTape } from '../../shared/notebook/saved-tape.ts'
import { notebookText, removeFolder, temporaryFolder } from './served.ts'

const read = (path: string) => readFileSync(new URL(path, import.meta.url), 'utf8')

const foreign = {
  cells: [
    {
      attachments: { 'a.png': { 'image/png': 'AAAA' } },
      cell_type: 'markdown',
      metadata: { tags: ['x'] },
      source: ['# Größe\r\n', '![](attachment:a.png)'],
    },
    { cell_type: 'raw', metadata: { format: 'text/latex' }, source: [], unknown: 1 },
    {
      cell_type: 'code',
      execution_count: 4,
      metadata: {},
      outputs: [
        {
          data: { 'application/json': ['a', 'b'], 'image/png': 'AAAA\n', 'text/plain': ['1\n', '2'] },
          metadata: { width: 3 },
          output_type: 'display_data',
          unknown: true,
        },
        { ename: 'E', evalue: 'v', output_type: 'error', traceback: ['t'] },
      ],
      source: ['1'],
    },
  ],
  metadata: { other: { nested: [1, null] } },
  nbformat: 4,
  nbformat_minor: 2,
  unknown: 'kept',
}
const foreignText = `${JSON.stringify(foreign, null, 1)}\n`

test.each([
  ["another tool's notebook", foreignText],
  ['the welcome notebook', read('../../notebooks/welcome.ipynb')],
  ['a notebook that version 0.1 saved', read('fixtures/saved-by-0.1.ipynb')],
])('%s is written back byte for byte', (_, text) => {
  expect(serializeNotebook(parseNotebook(text))).toBe(text)
})

test('the tensors and plots that version 0.1 saved can still be drawn', () => {
  const { cells } = parseNotebook(read('fixtures/saved-by-0.1.ipynb'))
  const bundles = cells.flatMap((cell) => cell.outputs.filter(isRich).map((output) => output.data))
  const all = (mime: string) => bundles.map((data) => data[mime]).filter(Boolean)
  expect(all(TENSOR_MIME).map((data) => tensorDisplaySchema.parse(data).preview)).toEqual(['[[1, 2], [3, NaN]]'])
  const kinds = all(PLOT_MIME).map((data) => plotDisplaySchema.parse(data).kind)
  expect(kinds).toEqual(['line', 'scatter', 'histogram', 'heatmap'])
})

describe('reading a file', () => {
  function readBytes(bytes: Buffer) {
    const folder = temporaryFolder({ 'a.ipynb': bytes })
    onTestFinished(() => removeFolder(folder))
    return new NotebookFile(join(folder, 'a.ipynb')).read()
  }

  test.each([
    ['a byte order mark and CRLF', Buffer.from(`\uFEFF${foreignText.replaceAll('\n', '\r\n')}`), '\r\n'],
    ['UTF-16', Buffer.from(`\uFEFF${foreignText}`, 'utf16le'), '\n'],
  ])('with %s', (_, bytes, newline) => {
    expect(serializeNotebook(readBytes(bytes))).toBe(foreignText.replaceAll('\n', newline))
  })

  test.each([
    [Buffer.from(foreignText, 'latin1'), 'it is not UTF-8 text'],
    ['', 'it is empty'],
    ['{\n "cells": []\n "x": 1}', 'it is not valid JSON on line 3'],
    ['{\n<<<<<<< HEAD\n}', 'an unresolved merge conflict on line 2'],
    ['[]', 'not a notebook'],
    ['{"nbformat": 3, "worksheets": []}', 'it is in nbformat 3'],
    ['{"nbformat": 4, "cells": [{"cell_type": "code", "source": 5}]}', 'cell 1, "source" is malformed'],
  ])('names what is wrong with it (%#)', (content, message) => {
    expect(() => readBytes(Buffer.from(content))).toThrow(message)
  })
})

test('missing and repeated cell ids are replaced', () => {
  const cells = ['same', 'same', 'has space', undefined].map((id) => ({ cell_type: 'raw', source: '', id }))
  const ids = parseNotebook(JSON.stringify({ nbformat: 4, nbformat_minor: 5, cells })).cells.map(({ id }) => id)
  expect(new Set(ids).size).toBe(4)
  expect(ids).toEqual(['same', ...Array(3).fill(expect.stringMatching(/^\w{8}$/))])
})

test('edits move, delete and restore cells, and text typed into a deleted cell comes back with it', () => {
  const edits: Edit[] = [
    { type: 'output', cell: 'c2', output: { output_type: 'stream', name: 'stdout', text: 'out' } },
    { type: 'move', cell: 'c1', index: 2 },
    { type: 'delete', cell: 'c2' },
    { type: 'set-source', cell: 'c2', source: 'late' },
    { type: 'undelete', cell: 'c2', index: 0 },
    { type: 'set-type', cell: 'c3', cellType: 'markdown' },
  ]
  const { cells } = edits.reduce(applyEdit, parseNotebook(notebookText(['a', 'b', 'c'])))
  expect(cells.map(({ source, type, outputs }) => [source, type, outputs.length])).toEqual([
    ['late', 'code', 1],
    ['c', 'markdown', 0],
    ['a', 'code', 0],
  ])
})

test('streams that take turns stay bounded together', () => {
  let outputs: Output[] = []
  for (let turn = 0; turn < 100; turn++) {
    const name = turn % 2 ? 'stdout' : 'stderr'
    outputs = appendOutput(outputs, { output_type: 'stream', name, text: `turn ${turn} `.padEnd(90_000) })
  }
  const text = JSON.stringify(outputs)
  expect(text.length).toBeLessThan(1_100_000)
  expect(text.replace(/ +/g, ' ')).toMatch(/turn 0 .*too many outputs.*turn 99 /)
})

describe('a saved tape', () => {
  test('of version 1 opens, with its recording and its finding', () => {
    const [cell] = parseNotebook(readFileSync(new URL('fixtures/saved-tape-1.ipynb', import.meta.url), 'utf8')).cells
    const [{ recordings, findings }] = openSavedTape(cell)!.runs
    expect(recordings).toMatchObject([{ id: 1, hasBackward: true, target: 9 }])
    expect(findings).toMatchObject([{ kind: 'disconnected', at: { recording: 1 } }])
  })

  test.each([
    ['is not base64', '???', 'it cannot be unpacked'],
    ['is cut short', packTape(new Uint8Array(1000)).slice(0, 12), 'it cannot be unpacked'],
    ['unpacks without end', packTape(new Uint8Array(2 ** 25)), 'it unpacks to more than 16 MB'],
  ])('that %s is refused', (_, packed, reason) => {
    expect(() => unpackTape(packed)).toThrow(reason)
  })

  test('is not kept by a notebook that opts out, nor after its output is cleared', () => {
    const save: Edit = { type: 'tape-saved', cell: 'c1', tape: 'AAAA' }
    const notebook = parseNotebook(notebookText(['1']))
    const optedOut = { ...notebook, metadata: { tapescope: { saveTapes: false } } }
    const saved = applyEdit(notebook, save)
    const all = [saved, applyEdit(optedOut, save), applyEdit(saved, { type: 'clear-outputs', cell: 'c1' })]
    expect(all.map(({ cells }) => savedTapeOf(cells[0]))).toEqual(['AAAA', undefined, undefined])
  })
})
