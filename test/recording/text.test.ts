import fc from 'fast-check'
import katex from 'katex'
import { expect, test } from 'vitest'
import { formatNumber } from '../../ui/tape/format.ts'
import { nameToTex, numberToTex } from '../../ui/tape/inspector/tex.ts'

test.each([
  [0.99505475, '0.9951'],
  [3, '3'],
  [123456, '123456'],
  [9999.6, '10000'],
  [0.00123456, '0.001235'],
  [0.0001, '1e-4'],
  [-1.23456e-7, '-1.235e-7'],
  [1e10, '1e10'],
  [-0, '-0'],
  [NaN, 'NaN'],
  [-Infinity, '-Inf'],
  [2n ** 60n, '1152921504606846976'],
])('%s is shown as %s', (value, text) => {
  expect(formatNumber(value)).toBe(text)
})

test('any name and any number can be typeset, and a name stays text', () => {
  const render = (tex: string) => katex.renderToString(`{${tex}}^2`, { strict: 'ignore' })
  fc.assert(
    fc.property(fc.string(), fc.double(), (name, number) => {
      expect(render(`${nameToTex(name)} ${numberToTex(number)}`)).toContain('katex')
    }),
    { seed: 3 },
  )
  expect(render(nameToTex('}\\frac{1}{2}'))).not.toContain('<mfrac>')
})
