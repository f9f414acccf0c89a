import { readFileSync } from 'node:fs'
import { expect, test } from 'vitest'
import { imageDisplaySchema, plotDisplaySchema, tensorDisplaySchema } from '../../shared/notebook/displays.ts'
import { graphDisplaySchema } from '../../shared/notebook/graph-display.ts'
import { parseNotebook, serializeNotebook } from '../../shared/notebook/ipynb.ts'
import { isRich } from '../../shared/notebook/outputs.ts'
import { progressDisplaySchema } from '../../shared/notebook/progress-display.ts'
import { sliderDisplaySchema } from '../../shared/notebook/slider-display.ts'
import { stagesDisplaySchema } from '../../shared/notebook/stages-display.ts'
import { tableDisplaySchema } from '../../shared/notebook/table-display.ts'

const stored = readFileSync(new URL('fixtures/outputs-1.ipynb', import.meta.url), 'utf8')
const notebook = parseNotebook(stored)
const bundles = notebook.cells.flatMap(({ outputs }) => outputs.filter(isRich).map(({ data }) => data))

test.each([
  ['tensor', tensorDisplaySchema],
  ['table', tableDisplaySchema],
  ['plot', plotDisplaySchema],
  ['image', imageDisplaySchema],
  ['progress', progressDisplaySchema],
  ['slider', sliderDisplaySchema],
  ['graph', graphDisplaySchema],
  ['stages', stagesDisplaySchema],
])('a %s of version 1 is read whole', (kind, schema) => {
  const [saved] = bundles.flatMap((data) => data[`application/vnd.tapescope.${kind}.v1+json`] ?? [])
  expect(schema.parse(saved)).toEqual(saved)
})

test('outputs of version 1 are written back unchanged', () => {
  expect(serializeNotebook(notebook)).toBe(stored)
})
