import { readdirSync, readFileSync } from 'node:fs'
import { describe, expect, test } from 'vitest'
import { brief, runCell } from '../findings/notebook.ts'

const read = (path: string) => readFileSync(new URL(path, import.meta.url), 'utf8')
const list = (folder: string) => readdirSync(new URL(folder, import.meta.url))
/** More seeds try the variations on other data and initial weights. */
const SEEDS = Array.from({ length: Number(process.env.CLINIC_SEEDS ?? 1) }, (_, index) => index + 1)

async function findingsOf(code: string, seed?: number) {
  const { findings, error, run } = await runCell(code, 'case', seed)
  expect(error).toBeUndefined()
  for (const { message, hint, sources, at } of findings) {
    for (const text of [message, hint]) expect(text).toMatch(/^\S.{20,}\.$/)
    expect(message).not.toMatch(/undefined|\[object/)
    expect(sources).not.toEqual([])
    expect(at, 'a place in a recording').toBeDefined()
  }
  if (process.env.CLINIC_SHOW) for (const it of findings) console.info(`${brief(it)}: ${it.message}\n  ${it.hint}`)
  return { findings, run }
}

describe('cases', () => {
  const expected = JSON.parse(read('expected.json'))

  test('all have a label', () => expect(list('cases').sort()).toEqual(Object.keys(expected).sort()))

  test.each(list('cases'))('%s', async (name) => {
    const { healthy, kinds, causes = [undefined], lines } = expected[name]
    const { findings } = await findingsOf(read(`cases/${name}`))
    expect(findings.map(brief)).toHaveLength(healthy ? 0 : 1)
    if (healthy) return
    expect(kinds).toContain(findings[0].kind)
    expect(causes).toContain(findings[0].cause)
    expect(lines).toContain(findings[0].line)
  })
})

describe.each(SEEDS)('variations, with seed %i', (seed) => {
  test.each(list('variations'))('%s', async (name) => {
    const code = read(`variations/${name}`)
    const faults = code.split('\n').flatMap((line, index) => {
      const [, fault] = /\/\/ fault: (.+)/.exec(line) ?? []
      return fault ? `${fault} at line ${index + 1}` : []
    })
    expect(faults).toHaveLength(name.startsWith('healthy') ? 0 : 1)
    const effects = /\/\/ then: (.+)/.exec(code)?.slice(1) ?? []
    const { findings } = await findingsOf(code, seed)
    expect(findings.map((it, index) => (index < faults.length ? brief(it) : it.kind))).toEqual([...faults, ...effects])
  })
})
