import { gzipSync } from 'node:zlib'
import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import * as tf from '../../kernel/api/index.ts'
import { bytesAt, expectFailure, fileOf, fixture, plain } from './files.ts'

const CLEAN = 'name,length,count\nRosé,5.25,1200\nIris,-3.5,7\nTulip,1234.5,35000\n'
const NUMBERS = [
  [5.25, 1200],
  [-3.5, 7],
  [1234.5, 35000],
]
const EUROPEAN = CLEAN.replaceAll(',', ';').replaceAll('.', ',')
const read = (contents: string | Uint8Array, options?: tf.io.CsvOptions) => tf.io.readCsv(fileOf(contents), options)
const values = async (contents: string, options?: tf.io.CsvOptions) =>
  (await read(contents, options)).tensor().arraySync()

test.each(
  Object.entries({
    clean: CLEAN,
    'a byte-order mark': `\ufeff${CLEAN}`,
    CRLF: CLEAN.replaceAll('\n', '\r\n'),
    'CR and LF mixed': CLEAN.replace('\n', '\r'),
    tabs: CLEAN.replaceAll(',', '\t'),
    bars: CLEAN.replaceAll(',', '|'),
    'semicolons and decimal commas': EUROPEAN,
    'thousands points': EUROPEAN.replace('1200', '1.200').replace('1234', '1.234').replace('35000', '35.000'),
    'thousands spaces': EUROPEAN.replace('1234', '1\u202f234'),
    'thousands commas': CLEAN.replace('1200', '"1,200"').replace('1234.5', '"1,234.5"'),
    'quoted decimal commas': EUROPEAN.replace(/[^;\n]+/g, '"$&"').replaceAll(';', ','),
    'a title': `Flowers\n${CLEAN}`,
    'a padded title and an empty row': `Flowers 2024,,\n,,\n${CLEAN}`,
    'a title with commas': `Flowers, by length, 2024\n\n${EUROPEAN}`,
    comments: `# Exported: today\n# By: a, b, c\n${CLEAN}`,
    "Excel's sep line": `sep=;\n${EUROPEAN}`,
    'a code fence': `\`\`\`csv\n${CLEAN}\`\`\`\n`,
    'empty rows': `\n${CLEAN.replace('7\n', '7\n\n  \n,,\n')}\n\n`,
    'stray spaces': CLEAN.replaceAll(',', ' ,\u00a0').replaceAll('\n', ' \n'),
    'spaces before quotes': CLEAN.replace(/[^,\n]+/g, ' "$&"'),
    'a separator after each row': CLEAN.replaceAll('\n', ',\n'),
    'a separator after each data row': CLEAN.replace(/(\d)\n/g, '$1,\n'),
    'other spellings': CLEAN.replace('-', '−').replace('1200', '1.2E+03').replace(',7', ',７'),
    'decomposed accents': CLEAN.normalize('NFD'),
    'Windows-1252': Buffer.from(CLEAN, 'latin1'),
    'UTF-16': Buffer.from(`\ufeff${CLEAN.replaceAll(',', '\t')}`, 'utf16le'),
    'UTF-16BE with no mark': Buffer.from(CLEAN, 'utf16le').swap16(),
    gzip: gzipSync(CLEAN),
  }),
)('a table saved with %s reads as the clean one', async (_, contents) => {
  const table = await read(contents)
  expect(table.columns).toEqual(['name', 'length', 'count'])
  expect(table.column('name')).toEqual(['Rosé', 'Iris', 'Tulip'])
  expect(table.tensor(['length', 'count']).arraySync()).toEqual(NUMBERS)
})

test.each<[string, RegExp, tf.io.CsvOptions?, unknown?]>([
  [
    'a,b\n1,2\n\n3,\n',
    /row 4, column "b", "" is a missing value/,
    { missing: NaN },
    [
      [1, 2],
      [3, NaN],
    ],
  ],
  [
    'a,b\n1,2\n3,n/a\n',
    /row 3, column "b", "n\/a" is a missing/,
    { missing: 0 },
    [
      [1, 2],
      [3, 0],
    ],
  ],
  [
    'a,b\ncm,kg\n1,2\n3,4\n',
    /row 2, column "a", "cm" is not a number.*skipRows: \[2\]/,
    { skipRows: [2] },
    [
      [1, 2],
      [3, 4],
    ],
  ],
  [
    'a,b\n1,2\n3,4\nTotal,6\n',
    /Row 4 looks like a row of totals/,
    { skipFooter: 1 },
    [
      [1, 2],
      [3, 4],
    ],
  ],
  ['a;b\n1.234;2\n', /row 2, column "a", "1.234" could have/, { decimal: ',' }, [[1234, 2]]],
  ['a\tb\n1,234\t2\n', /"1,234" could have/, { decimal: ',' }, [[Math.fround(1.234), 2]]],
  ['price\n1,5\n2,5\n', /Row 1 has 1 cells, but row 2 has 2.*decimal: ','/, { decimal: ',' }, [[1.5], [2.5]]],
  ['0,1\n5,6\n', /Row 1 could be data or the names/, { header: true }, [[5, 6]]],
  [
    '2019,2020\n5,6\n',
    /Row 1 could be data or the names/,
    { header: false },
    [
      [2019, 2020],
      [5, 6],
    ],
  ],
  [
    'x,1.5\n2,3\n4,5\n',
    /Row 1 could be data/,
    { skipRows: 1 },
    [
      [2, 3],
      [4, 5],
    ],
  ],
  ['a,b\n1,2\n3,4\n5', /Row 4 has 1 cells, but row 1 has 2.*cut short/],
  ['a,b\n1,2\n3,4,5\n6,7\n', /Row 3 has 3 cells, but row 1 has 2/],
  ['a,b\n1,5,2\n3,5,4\n', /Row 2 has 3 cells, but row 1 has 2/],
  ['a,b\n1,2\n"3,4\n5,6\n', /quoted cell in row 3 is not closed/],
  ['a;b\n1.5;2\n2,5;3\n', /row 3, column "a", "2,5" does not use the decimal mark '.'/],
  ['a,b\n1,2\n0x10,4\n', /"0x10" is not a number/],
  ['a,b\n1,2\n10²,4\n', /"10²" is not a number/],
  ['a,b\n1,2\n5%,4\n', /"5%" is not a number/],
  ['a,b\n1e60,2\n', /"1e60" does not fit float32/],
  [CLEAN, /row 2, column "name", "Rosé" is not a number.*"length", "count"/],
  ['n,v\na,1\nb,2\nc,3\nd,5\nYhteensä,11\n', /Row 6 looks like a row of totals/],
  ['\n \n', /no rows/],
])('%j names its fault, and the option that it asks for works', async (contents, message, options, expected) => {
  await expectFailure(values(contents), 'INVALID_ARGUMENT', message)
  if (options) expect(await values(contents, options)).toEqual(expected)
})

describe('headers', () => {
  test.each([
    ['1,2\n3,4\n', ['column1', 'column2'], 2],
    ['5.1,3.5,setosa\n4.9,3.0,setosa\n', ['column1', 'column2', 'column3'], 2],
    [',a\n0,5\n1,6\n', ['column1', 'a'], 2],
    [',0,1\n0,5,6\n', ['column1', '0', '1'], 1],
    ['country,2019,2020\nPeru,1,2\nChad,3,4\n', ['country', '2019', '2020'], 2],
    ['Exports,,\ncountry,2019,2020\nPeru,1,2\n', ['country', '2019', '2020'], 1],
    ['#,name\n1,a\n', ['#', 'name'], 1],
    ['a,b\n', ['a', 'b'], 0],
    ['only\n1\n2\n', ['only'], 2],
    ['first name\nAda Lovelace\n', ['first name'], 1],
  ])('%j', async (contents, columns, rowCount) => {
    expect(await read(contents)).toMatchObject({ columns, rowCount })
  })

  test("numpy.savetxt's spaces and commented header", async () => {
    const table = await tf.io.readCsv(fixture('savetxt.txt'))
    expect(table.columns).toEqual(['a', 'b', 'c', 'd'])
    expect(table.tensor('d').arraySync()).toEqual([3, 7, 11])
  })
})

test('columns are found by name, as numbers or as text', async () => {
  const table = await read('ID,note,ok,x,x,__proto__\n9007199254740993,"a, ""b""\nc",true,1,2,3\n007,,FALSE,oops,2,3\n')
  expect(table.tensor('id', 'int64').arraySync()).toEqual([9007199254740993n, 7n])
  expect(table.text('ID')).toEqual(['9007199254740993', '007'])
  expect(table.column('note')).toEqual(['a, "b"\nc', ''])
  expect(table.column('__proto__')).toEqual([3, 3])
  expect(plain(table.tensor(['ok'], 'float16'))).toEqual({ dtype: 'float16', shape: [2, 1], values: [1, 0] })
  await expectFailure(() => table.tensor('ID', 'int32'), 'INVALID_ARGUMENT', /does not fit int32/)
  await expectFailure(() => table.column('x'), 'INVALID_ARGUMENT', /Columns 4 and 5 are both named "x"/)
  await expectFailure(() => table.column('y'), 'INVALID_ARGUMENT', /no column "y". The columns are "ID", "note"/)
  await expectFailure(async () => (await read('v\n1\n2\nabout 3\n')).column('v'), 'INVALID_ARGUMENT', /row 4/)
  await expectFailure(read(CLEAN, { sep: ';' } as any), 'INVALID_ARGUMENT', /no option "sep"/)
})

test('any matrix reads back exactly, in any dialect', () =>
  fc.assert(
    fc.asyncProperty(
      fc
        .integer({ min: 2, max: 4 })
        .chain((width) => fc.array(fc.array(fc.float(), { minLength: width, maxLength: width }), { minLength: 1 })),
      fc.constantFrom([',', '.'], [';', ','], ['\t', ','], ['\t', '.'], ['|', '.'], [' ', '.']),
      fc.constantFrom('', 'A title\r\n\r\n', '\ufeff'),
      fc.constantFrom<BufferEncoding>('utf8', 'utf16le'),
      async (rows, [delimiter, mark], prefix, encoding) => {
        // The first row settles the decimal mark.
        const matrix = tf.tensor([rows[0].map(() => 0.5), ...rows])
        await tf.io.writeCsv(fileOf(), matrix)
        const text = bytesAt('test://file')
          .toString()
          .replace(/[,.]/g, (found) => (found === ',' ? delimiter : mark))
        const table = await read(Buffer.from((delimiter === ' ' ? '' : prefix) + text, encoding))
        expect(plain(table.tensor())).toEqual(plain(matrix))
      },
    ),
    { seed: 1, numRuns: 300 },
  ))

test('any text gives a table or our own error', () =>
  fc.assert(
    fc.asyncProperty(
      fc.string({ unit: fc.constantFrom(...'01,,;.\t\n\n\r" #a-e\0é\ufeff'.split('')), size: 'medium' }),
      async (text) => {
        try {
          const table = await read(text)
          expect(table.tensor().shape).toEqual([table.rowCount, table.columns.length])
        } catch (error) {
          expect(error).toBeInstanceOf(tf.TapescopeError)
        }
      },
    ),
    { seed: 1, numRuns: 1500 },
  ))

test('a small file of endless rows is refused before it fills the heap', () =>
  expectFailure(read(gzipSync(`a,b${'\n'.repeat(2 ** 26)}`)), 'RESOURCE_EXHAUSTED', /more cells than fit/))

test('writeCsv spells numbers briefly, and keeps names from running as formulas', async () => {
  await tf.io.writeCsv(fileOf(), tf.tensor([[0.1, 1e-9, 3]]), { columns: ['a,b', '=1+1', 'c;d'] })
  expect(bytesAt('test://file').toString()).toBe(`"a,b","'=1+1","c;d"\n0.1,1e-9,3\n`)
  await expectFailure(tf.io.writeCsv(fileOf(), tf.ones([1, 1, 1])), 'INVALID_ARGUMENT', /shape is \[1,1,1\]/)
})

test('readText decodes, and asks when it cannot tell how', async () => {
  const text = (bytes: number[], options?: tf.io.TextOptions) => tf.io.readText(fileOf(Buffer.from(bytes)), options)
  expect(await text([0x93, 0x35, 0x80, 0x94, 13, 10])).toBe('“5€”\n')
  expect(await text([])).toBe('')
  const cyrillic = [10, 0xf0, 0xee, 0xe7, 0xe0]
  await expectFailure(text(cyrillic), 'INVALID_ARGUMENT', /line 2 does not look like Windows-1252/)
  expect(await text(cyrillic, { encoding: 'windows-1251' })).toBe('\nроза')
  await expectFailure(text([0xc3, 0xa9, 0x20, 0xc3]), 'INVALID_ARGUMENT', /not all UTF-8/)
  await expectFailure(text([0xff, 0xfe, 0x61, 0, 0x62]), 'DATA_LOSS', /not valid utf-16le/)
})

test('a title with as many cells as the header gets advice that works', async () => {
  const text = 'Sales, northern region\nx,y\n1,2\n3,4\n'
  await expectFailure(values(text), 'INVALID_ARGUMENT', /row 2.*under a title, pass \{ skipRows: 1 \}/)
  expect((await read(text, { skipRows: 1 })).columns).toEqual(['x', 'y'])
})
