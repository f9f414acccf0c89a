import { expect, test } from 'vitest'
import type { Finding } from '../../shared/findings/finding.ts'
import { findingsText } from '../../shared/findings/text.ts'

const finding: Finding = {
  kind: 'disconnected',
  cause: 'stop-gradient',
  source: 'a1',
  line: 2,
  column: 14,
  sources: ['w'],
  message: '`w` gets no gradient.',
  hint: 'Remove it.',
}
const codeOf = () => ({ label: 'cell 3', text: 'const h = x.mul(w)\nconst y = tf.stopGradient(h)\n' })

test('a finding prints with its place, a code frame and the fix', () => {
  expect(findingsText([finding], { codeOf }).split('\n')).toEqual([
    'No gradient [disconnected: stop-gradient] at cell 3:2:14',
    '`w` gets no gradient.',
    '',
    '  1 | const h = x.mul(w)',
    '> 2 | const y = tf.stopGradient(h)',
    '    |              ^',
    '',
    'Fix: Remove it.',
    '',
  ])
  expect(findingsText([], { codeOf })).toBe('')
})

test('control characters in names and code do not reach the terminal', () => {
  const text = findingsText([{ ...finding, message: '`\x1b[2Jw`' }], {
    codeOf: () => ({ label: '\x07', text: '\n\x9b31m' }),
  })
  expect(text).not.toMatch(/[^\P{Cc}\n]/u)
  expect(findingsText([finding], { codeOf, hasColor: true })).toContain('\x1b[1;33mNo gradient')
})
