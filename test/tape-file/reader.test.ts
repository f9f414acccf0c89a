import { readFileSync } from 'node:fs'
import { crc32 } from 'node:zlib'
import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { History } from '../../shared/recording/history.ts'
import { decodeSection, encodeSection } from '../../shared/tape-file/cbor.ts'
import { packSections, TapeFileError, unpackSections } from '../../shared/tape-file/container.ts'
import { TapeFile } from '../../shared/tape-file/reader.ts'
import { requestsFor } from './questions.ts'

/** Files like this one are in users' hands. Never write it again: a new version gets a sample of its own. */
const SAMPLE = readFileSync(new URL('fixtures/version-1.tape', import.meta.url))
const SECTIONS = unpackSections(SAMPLE)
const SEEDED = { seed: 1, numRuns: 250 }

/** The sample with some sections replaced or removed, and with checksums that are right. */
function repacked(changes: Record<string, Uint8Array | undefined>) {
  const sections = Object.entries({ ...Object.fromEntries(SECTIONS), ...changes })
  return packSections(new Map(sections.flatMap(([name, bytes]) => (bytes ? [[name, [bytes]]] : []))))
}

function edited(prefix: string, edit: (content: any) => void) {
  const name = [...SECTIONS.keys()].findLast((it) => it.startsWith(prefix))!
  const content = decodeSection(SECTIONS.get(name)!) as object
  edit(content)
  return repacked({ [name]: encodeSection(content) })
}

function withWord(at: number, word: number) {
  const bytes = Buffer.from(SAMPLE)
  bytes.writeUInt32LE(word, at)
  return bytes
}

function withDirectory(entries: unknown) {
  const directory = Buffer.from(JSON.stringify(entries))
  const header = withWord(12, directory.length).subarray(0, 20)
  header.writeUInt32LE(crc32(directory), 16)
  return Buffer.concat([header, directory])
}

describe('the sample of version 1', () => {
  const file = new TapeFile(SAMPLE)
  const [run] = file.runs
  function open(place: number) {
    const recording = run.recordings.at(place)!.id
    const ask = (request): any => file.answer({ recording, ...request })
    const history = new History(ask({ type: 'open' }).recording)
    const named = (name: string) => history.graph.values.find((value) => history.nameOf(value) === name)!
    const elements = (value: number) => {
      const start = history.shapeOf(value).map(() => 0)
      return [...ask({ type: 'window', value, start, rows: 9, columns: 9 }).window.elements]
    }
    return { ask, history, named, elements }
  }

  test('has the code, with no path of the machine that made it', () => {
    const text = readFileSync(new URL('fixtures/sample.ts', import.meta.url), 'utf8')
    expect(file.textsAt(run.id)).toMatchObject([{ source: 'sample.ts', label: 'sample.ts', text }])
    expect(open(0).history.recording.sites.map(({ source }) => source)).toContain('sample.ts')
  })

  test('has gradients, devices, lines and path shares', () => {
    const { ask, history, named, elements } = open(0)
    const h = Math.tanh(3)
    const [direct, through] = [2 * (h + 1.5), 2 * (h + 1.5) * (1 - h * h) * 2]
    expect(elements(history.gradientOf(named('x')).value)[0]).toBeCloseTo(direct + through, 5)
    expect([history.deviceOf(named('h')), history.siteOf(named('h'))?.line]).toEqual(['CPU:1', 6])
    expect(ask({ type: 'paths', pass: 0, source: named('x') }).shares.paths).toMatchObject(
      [direct, through].map((amount) => ({ amount: expect.closeTo(amount, 5) })),
    )
  })

  test('has the history of training, in which each step halves the weights', () => {
    const { history } = file.answer({ type: 'training', run: run.id, maxRows: 10 }) as any
    expect([...history.loss].slice(-2)).toEqual([66 / 4, 66 / 16])
    expect(history.tracked).toMatchObject([{ name: 'rate', value: Float64Array.of(0.25, 0.25, 0.25) }])
  })

  test('has exact elements, and the origin of a NaN', () => {
    const { ask, named, elements } = open(-1)
    expect(elements(named('doubled'))).toEqual([0, NaN, -Infinity])
    expect(elements(named('large'))).toEqual([9007199254740993n, -1n])
    expect(elements(named('negated'))).toEqual([-0.5, 65504])
    expect(ask({ type: 'origin', value: named('doubled') }).value).toBe(named('logs'))
  })

  test('answers what needs a kernel with a sentence', () => {
    expect(file.answer({ type: 'lineage', tensor: 1 })).toEqual({
      type: 'unavailable',
      message: 'This needs a running kernel, and a tape file has none.',
    })
  })
})

describe('sections', () => {
  test('unknown ones, and unknown fields, are ignored', () => {
    const answers = (file: TapeFile) => requestsFor(file).map((request) => file.answer(request))
    const expected = answers(new TapeFile(SAMPLE))
    expect(answers(new TapeFile(repacked({ future: Uint8Array.of(255, 255) })))).toEqual(expected)
    expect(answers(new TapeFile(edited('recording/', (it) => (it.ops.future = [1]))))).toEqual(expected)
  })

  test.each([...SECTIONS.keys()])('without %s, what it held is "not in this file"', (name) => {
    const [whole, file] = [SAMPLE, repacked({ [name]: undefined })].map((bytes) => new TapeFile(bytes))
    const requests = requestsFor(whole).filter((request) => whole.answer(request).type !== 'unavailable')
    const messages = requests.flatMap((request) => (file.answer(request) as any).message ?? [])
    expect(messages.filter((message) => !message.endsWith('not in this file.'))).toEqual([])
    expect(messages.length === 0).toBe(name === 'about' || name === 'sources')
  })
})

describe('a bad file is refused with its cause', () => {
  test.each<[string, () => Uint8Array, RegExp]>([
    ['nothing', () => new Uint8Array(), /empty/],
    ['a notebook', () => Buffer.from('{"cells": []}'), /not a tape file/],
    ['a pointer', () => Buffer.from('version https://git-lfs'), /Git LFS/],
    ['one read as text', () => Buffer.from(SAMPLE.toString()), /as text/],
    ['a newer version', () => withWord(8, 2), /version 2.*Update Tapescope/],
    ['half of one', () => SAMPLE.subarray(0, SAMPLE.length >> 1), /cut short/],
    ['two joined', () => Buffer.concat([SAMPLE, SAMPLE]), /bytes after/],
    ['a huge directory', () => withWord(12, 2 ** 32 - 1), /directory is too long/],
    ['a huge section', () => withDirectory([{ name: 'a', length: 2 ** 32 - 1, crc32: 0 }]), /cut short/],
    ['escapes in a name', () => withDirectory([{ name: '\x1b[2J', length: 0, crc32: 1 }]), /section \?\?2J fails/],
    ['a huge array', () => repacked({ runs: Uint8Array.of(0x9a, 0x7f, 0xff, 0xff, 0xff) }), /runs is not well-formed/],
    ['deep arrays', () => repacked({ runs: new Uint8Array(100_000).fill(0x81) }), /runs is not well-formed/],
    ['a flood of objects', () => repacked({ runs: new Uint8Array(9e6).fill(0xa0) }), /more entries/],
    ['a flood of faults', () => repacked({ runs: encodeSection(Array(50_000).fill({})) }), /runs is invalid/],
    ['a stray index', () => edited('recording/', (it) => (it.ops.inputs.items[0] = 1e6)), /ops\.inputs/],
    ['a cycle', () => edited('recording/', (it) => it.ops.inputs.items.fill(it.ops.outputs.items.at(-1))), /older/],
    ['a scope in itself', () => edited('recording/', (it) => it.scopes.push({ name: 'a', parent: 99 })), /scope/],
    ['a lying shape', () => edited('recording/', (it) => it.shapes.fill([2 ** 20, 2 ** 20])), /does not match/],
    ['a lying offset', () => edited('values/', (it) => (it.offsets[0] = 2 ** 30)), /does not match/],
    ['a short history', () => edited('training/', (it) => (it.loss = new Float64Array(1))), /differ in length/],
  ])('%s', (_, make, cause) => {
    const bytes = make()
    expect(() => new TapeFile(bytes)).toThrow(TapeFileError)
    expect(() => new TapeFile(bytes)).toThrow(cause)
  })

  test('whichever byte is changed, and wherever it is cut', () => {
    const place = fc.oneof(fc.nat(63), fc.nat(SAMPLE.length - 1))
    fc.assert(
      fc.property(place, fc.integer({ min: 1, max: 255 }), (at, flips) => {
        expect(() => new TapeFile(SAMPLE.with(at, SAMPLE[at] ^ flips))).toThrow(TapeFileError)
        expect(() => new TapeFile(SAMPLE.subarray(0, at))).toThrow(TapeFileError)
      }),
      SEEDED,
    )
  })

  test('and one that lies under right checksums is refused, or else can be read all through', () => {
    const names = [...SECTIONS.keys()].filter((name) => name !== 'elements')
    const lie = fc.oneof(fc.integer({ min: -2, max: 12 }), fc.constantFrom(2 ** 31 - 1, 1e300, NaN, null, 'x', [], {}))
    const outcomes = { refused: 0, read: 0 }
    fc.assert(
      fc.property(fc.constantFrom(...names), fc.array(fc.nat(), { minLength: 6 }), lie, (name, choices, value) => {
        const content: any = decodeSection(SECTIONS.get(name)!)
        let holder = content
        for (const choice of choices) {
          const key = Object.keys(holder)[choice % Object.keys(holder).length]
          if (typeof holder[key] === 'object' && Object.keys(holder[key] ?? {}).length > 0) holder = holder[key]
          else {
            holder[key] = value
            break
          }
        }
        let file: TapeFile
        try {
          file = new TapeFile(repacked({ [name]: encodeSection(content) }))
        } catch (error) {
          expect(error).toBeInstanceOf(TapeFileError)
          outcomes.refused++
          return
        }
        for (const request of requestsFor(file)) file.answer(request)
        outcomes.read++
      }),
      SEEDED,
    )
    expect(Math.min(outcomes.refused, outcomes.read)).toBeGreaterThan(30)
  })
})
