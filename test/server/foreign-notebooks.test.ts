// Other tools' notebooks come back as they were, and all that we write passes Jupyter's own validator.
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import fc from 'fast-check'
import { describe, expect, onTestFinished, test } from 'vitest'
import { applyEdit, type Edit } from '../../shared/notebook/edits.ts'
import { parseNotebook, serializeNotebook } from '../../shared/notebook/ipynb.ts'
import { appendOutput } from '../../shared/notebook/outputs.ts'
import { JUPYTER_PYTHON } from '../jupyter/python.ts'
import { validate } from './nbformat.ts'
import { removeFolder, temporaryFolder } from './served.ts'

/** As a hosted notebook service lays one out: an indent of two, keys in no order, and no line break at the end. */
const HOSTED = String.raw`{
  "nbformat": 4,
  "nbformat_minor": 0,
  "metadata": {
    "numbers": [1.0, 9007199254740993, -0.0, 1e-07, 1E400, NaN, -Infinity],
    "10": "caf\u00e9 NaN, \"Infinity\" ]",
    "2": {"__proto__": {"polluted": true}}
  },
  "cells": [
    {
      "cell_type": "code",
      "source": "first\nline",
      "metadata": {
        "scale": 2.50,
        "id": "x1"
      },
      "execution_count": 3,
      "outputs": [
        {
          "output_type": "display_data",
          "data": {
            "image/png": ["AAAA\n", "BBBB\n"],
            "application/json": {"big": 18446744073709551615}
          },
          "metadata": {}
        }
      ]
    },
    {
      "cell_type": "markdown",
      "source": [
        "a\r",
        "b\u2028",
        "c"
      ],
      "metadata": {"weight": 1.0}
    }
  ]
}`

function edited(text: string, edits: (ids: string[]) => Edit[]) {
  const notebook = parseNotebook(text)
  return serializeNotebook(edits(notebook.cells.map(({ id }) => id)).reduce(applyEdit, notebook))
}

describe.each([
  ['LF', HOSTED],
  ['CRLF', HOSTED.replaceAll('\n', '\r\n')],
])('with %s', (_, text) => {
  test('an unchanged notebook is written byte for byte', () => {
    expect(edited(text, () => [])).toBe(text)
  })

  test('an edit changes only its own line', () => {
    const after = edited(text, ([cell]) => [{ type: 'set-source', cell, source: 'second\nline' }])
    expect(after).toBe(text.replace('first', 'second'))
  })

  test('a cell keeps its text when it is moved, or deleted and brought back', () => {
    const moved = edited(text, ([cell]) => [
      { type: 'delete', cell },
      { type: 'undelete', cell, index: 1 },
    ])
    const lines = (it: string) => it.split(/,?\r?\n/).sort()
    expect(moved.indexOf('"markdown"')).toBeLessThan(moved.indexOf('"code"'))
    expect(lines(moved)).toEqual(lines(text))
  })
})

test('any JSON in the metadata survives any layout and an edit beside it', () => {
  const property = fc.property(fc.jsonValue(), fc.constantFrom('', ' ', '\t'), fc.string(), (value, indent, source) => {
    const cell = { cell_type: 'raw', id: 'a', metadata: { value }, source: 'old' }
    const json = { cells: [cell], metadata: { value }, nbformat: 4, nbformat_minor: 5 }
    const after = edited(JSON.stringify(json, null, indent), () => [{ type: 'set-source', cell: 'a', source }])
    expect(JSON.parse(after)).toEqual(JSON.parse(JSON.stringify({ ...json, cells: [{ ...cell, source }] })))
  })
  fc.assert(property, { seed: 6, numRuns: 200 })
})

test('cells with no ids get the same ones at each reading', () => {
  const ids = () => parseNotebook(HOSTED).cells.map(({ id }) => id)
  expect(ids()).toEqual(ids())
})

test('JSON that is nested without end is refused', () => {
  const deep = HOSTED.replace('2.50', `${'['.repeat(5000)}${']'.repeat(5000)}`)
  expect(() => parseNotebook(deep)).toThrow('nested more than 200 deep')
})

test.skipIf(!JUPYTER_PYTHON)("Jupyter's validator accepts each version after edits, and mended files", () => {
  const clipped = appendOutput([], { output_type: 'stream', name: 'stdout', text: `a${'😀'.repeat(1e5)}b` })[0]
  const edits = ([code, text]: string[]): Edit[] => [
    { type: 'insert', cell: 'new', index: 1, cellType: 'code', source: 'a\nb' },
    { type: 'started', cell: 'new', source: '', executionCount: 1 },
    { type: 'output', cell: 'new', output: clipped },
    { type: 'tape-saved', cell: 'new', tape: 'AAAA' },
    { type: 'set-type', cell: code, cellType: 'raw' },
    { type: 'set-type', cell: text, cellType: 'code' },
  ]
  const versions = [0, 1, 2, 3, 4, 5].map((minor) => HOSTED.replace('minor": 0', `minor": ${minor}`))
  const withEarlyId = HOSTED.replace('"cell_type"', '"id": "early", "cell_type"')
  const folder = temporaryFolder()
  onTestFinished(() => removeFolder(folder))
  const paths = [...versions, withEarlyId].map((text, index) => {
    writeFileSync(join(folder, `${index}.ipynb`), edited(text, edits))
    return join(folder, `${index}.ipynb`)
  })
  const { status, stderr } = validate(paths)
  expect(status, stderr).toBe(0)
  expect(paths.map((path) => parseNotebook(readFileSync(path, 'utf8')).minorVersion)).toEqual([0, 1, 2, 3, 4, 5, 5])
})
