import { gzipSync } from 'node:zlib'
import fc from 'fast-check'
import { zipSync } from 'fflate'
import { describe, expect, test } from 'vitest'
import * as tf from '../../kernel/api/index.ts'
import { DTYPES } from '../../shared/dtype.ts'
import { bytesAt, expectFailure, fileOf, fixture, fixtureBytes, plain } from './files.ts'

const FLOATS = [0.5, -2, 3, Infinity, NaN, -0]
const SAMPLES = {
  float16: ['float16', FLOATS],
  float32: ['float32', FLOATS],
  float64: ['float64', FLOATS],
  int8: ['int32', [0, 1, 2, 3, -128, 127]],
  int16: ['int32', [0, 1, 2, 3, -32768, 32767]],
  int32: ['int32', [0, 1, 2, 3, -(2 ** 31), 2 ** 31 - 1]],
  int64: ['int64', [0n, 1n, 2n, 3n, -(2n ** 63n), 2n ** 63n - 1n]],
  uint8: ['uint8', [0, 1, 2, 3, 0, 255]],
  uint16: ['int32', [0, 1, 2, 3, 0, 65535]],
  uint32: ['int64', [0n, 1n, 2n, 3n, 0n, 2n ** 32n - 1n]],
  uint64: ['int64', [0n, 1n, 2n, 3n, 0n, 2n ** 63n - 1n]],
  bool: ['bool', [0, 1, 1, 0, 0, 1]],
}

function expectSamples(tensors: Record<string, tf.Tensor>) {
  expect(Object.keys(tensors).sort()).toEqual(Object.keys(SAMPLES).sort())
  for (const [name, [dtype, values]] of Object.entries(SAMPLES)) {
    expect(plain(tensors[name]), name).toEqual({ dtype, shape: [2, 3], values })
  }
}

function npy(header: string, data = Buffer.alloc(0)) {
  return Buffer.concat([
    Buffer.from('\x93NUMPY\x01\x00', 'latin1'),
    Buffer.of(header.length, 0),
    Buffer.from(header),
    data,
  ])
}

function safetensors(header: string, dataLength: number) {
  const length = Buffer.alloc(8)
  length.writeUInt32LE(header.length)
  return Buffer.concat([length, Buffer.from(header), Buffer.alloc(dataLength)])
}

describe('files that NumPy and the safetensors package wrote', () => {
  test.each(['dtypes.npz', 'big-endian-fortran.npz'])('%s keeps every value', async (name) => {
    expectSamples(await tf.io.readNpz(fixture(name)))
  })

  test('safetensors keeps every value', async () => {
    const { bfloat16, ...others } = await tf.io.readSafetensors(fixture('dtypes.safetensors'))
    expectSamples(others)
    expect(plain(bfloat16)).toEqual({ dtype: 'bfloat16', shape: [2, 3], values: FLOATS })
  })

  test.each(['version-1', 'version-2', 'version-3', 'fortran'])('%s.npy gives the same cube', async (name) => {
    const values = Array.from({ length: 24 }, (_, index) => index)
    expect(plain(await tf.io.readNpy(fixture(`${name}.npy`)))).toEqual({ dtype: 'float32', shape: [2, 3, 4], values })
  })

  test.each(['version-1', 'scalar', 'empty'])("%s.npy is written back with NumPy's very bytes", async (name) => {
    await tf.io.writeNpy(fileOf(), await tf.io.readNpy(fixture(`${name}.npy`)))
    expect(bytesAt('test://file')).toEqual(fixtureBytes(`${name}.npy`))
  })

  test('a gzipped IDX file of int16 is widened', async () => {
    expect(plain(await tf.io.readIdx(fixture('int16.idx.gz')))).toMatchObject({
      dtype: 'int32',
      values: SAMPLES.int16[1],
    })
  })

  test.each([
    ['complex', /complex numbers \(dtype "<c8"\)/],
    ['strings', /strings/],
    ['objects', /pickled/],
    ['dates', /datetime64/],
    ['records', /structured/],
    ['huge-uint64', /9223372036854775808 does not fit int64/],
  ])('%s.npy is refused by name', (name, message) =>
    expectFailure(tf.io.readNpy(fixture(`${name}.npy`)), 'UNIMPLEMENTED', message),
  )

  test("Python 2's header reads too", async () => {
    const file = npy(`{"shape": (2L,), "fortran_order": False, "descr": "|b1"}\n`, Buffer.of(0, 7))
    expect(plain(await tf.io.readNpy(fileOf(file)))).toEqual({ dtype: 'bool', shape: [2], values: [0, 1] })
  })
})

const FORMATS = {
  npy: {
    write: tf.io.writeNpy,
    read: tf.io.readNpy,
    dtypes: DTYPES.filter((dtype) => dtype !== 'bfloat16'),
    name: 'a.npy',
  },
  npz: {
    write: (url, t) => tf.io.writeNpz(url, { t, 'other/é': t }, { compress: t.size % 2 === 0 }),
    read: async (url) => (await tf.io.readNpz(url)).t,
    dtypes: DTYPES.filter((dtype) => dtype !== 'bfloat16'),
    name: 'a.npz',
  },
  idx: {
    write: tf.io.writeIdx,
    read: tf.io.readIdx,
    dtypes: ['uint8', 'int32', 'float32', 'float64'] as const,
    name: 'a.idx',
  },
  'gzipped idx': {
    write: tf.io.writeIdx,
    read: tf.io.readIdx,
    dtypes: ['uint8', 'float64'] as const,
    name: 'a.idx.gz',
  },
  safetensors: {
    write: (url, t) => tf.io.writeSafetensors(url, { byte: tf.ones([1], 'uint8'), t }),
    read: async (url) => (await tf.io.readSafetensors(url)).t,
    dtypes: DTYPES,
    name: 'a.safetensors',
  },
}

describe.each(Object.entries(FORMATS))('%s', (format, { write, read, dtypes, name }) => {
  const tensors = fc
    .tuple(fc.array(fc.nat(4), { maxLength: 4 }), fc.constantFrom<tf.DType>(...dtypes), fc.nat())
    .map(([shape, dtype, seed]) => tf.randomUniform(shape, 0, 200, 'float64', seed).cast(dtype))
  const settings = { seed: 1, numRuns: 120 }
  async function written(tensor: tf.Tensor) {
    await write(fileOf('', name), tensor)
    return bytesAt(`test://${name}`)
  }

  test('any tensor reads back as it was written', () =>
    fc.assert(
      fc.asyncProperty(tensors, async (tensor) => {
        expect(plain(await read(fileOf(await written(tensor))))).toEqual(plain(tensor))
      }),
      settings,
    ))

  test('a file cut anywhere is refused', () =>
    fc.assert(
      fc.asyncProperty(tensors, fc.nat(), async (tensor, cut) => {
        const bytes = await written(tensor)
        await expect(read(fileOf(bytes.subarray(0, cut % bytes.length)))).rejects.toBeInstanceOf(tf.TapescopeError)
      }),
      settings,
    ))

  test('changed bytes give our own error, or a tensor that the file can account for', () =>
    fc.assert(
      fc.asyncProperty(
        tensors,
        fc.array(fc.tuple(fc.nat(), fc.nat(255)), { minLength: 1, maxLength: 3 }),
        async (tensor, edits) => {
          const bytes = await written(tensor)
          for (const [at, byte] of edits) bytes[at % bytes.length] = byte
          const result = await read(fileOf(bytes)).catch((error) => error)
          if (result instanceof Error) expect(result).toBeInstanceOf(tf.TapescopeError)
          else if (format === 'gzipped idx') expect(plain(result)).toEqual(plain(tensor))
          // A changed name or count in a zip's directory has no checksum to fail.
          else if (format === 'npz') expect(plain(result ?? tensor)).toEqual(plain(tensor))
          else expect(result?.size ?? 0).toBeLessThanOrEqual(bytes.length)
        },
      ),
      { ...settings, numRuns: 400 },
    ))
})

describe('files that lie', () => {
  const header = (shape: string) => `{'descr': '<f4', 'fortran_order': False, 'shape': ${shape}, }`
  const entry = (start: number, end: number, shape = '[1]') =>
    `{"dtype":"F32","shape":${shape},"data_offsets":[${start},${end}]}`
  const zeros = Buffer.alloc(2 ** 25)

  test.each([
    ['(1000000000,)', /takes 4000000000 bytes, but there are 0/],
    ['(0, 99999999999999999999)', /no tensor can have/],
    ['(-1,)', /not a list of sizes/],
    ['(__import__,)', /not a list of sizes/],
  ])('npy with the shape %s', (shape, message) =>
    expectFailure(tf.io.readNpy(fileOf(npy(header(shape)))), 'DATA_LOSS', message),
  )

  test.each([
    [`{"a":${entry(0, 4)},"b":${entry(0, 4)}}`, 4, 'DATA_LOSS', /"b" overlaps/],
    [`{"a":${entry(4, 8)}}`, 8, 'DATA_LOSS', /leaves a gap/],
    [`{"a":${entry(0, 4)},"a":${entry(4, 8)}}`, 8, 'DATA_LOSS', /leaves a gap/],
    [`{"a":${entry(-4, 0)}}`, 0, 'DATA_LOSS', /starts at byte -4/],
    [`{"a":${entry(0, 4e9, '[1000000000]')}}`, 4, 'DATA_LOSS', /cut short/],
    [`{"__proto__":${entry(0, 4)}}`, 4, 'UNIMPLEMENTED', /__proto__/],
    [`{"a":${entry(0, 1).replace('F32', 'F8_E4M3')}}`, 1, 'UNIMPLEMENTED', /tensor "a".*F8_E4M3/],
    [`{"\\u001b[2J":null}`, 0, 'DATA_LOSS', /tensor "\\x1b\[2J"/],
  ])('safetensors with the header %s', (json, length, code, message) =>
    expectFailure(tf.io.readSafetensors(fileOf(safetensors(json, length))), code, message),
  )

  test('a gzip bomb behind a small IDX header, and a large header before little data', async () => {
    const bomb = gzipSync(Buffer.concat([Buffer.of(0, 0, 8, 1, 0, 0, 0, 4), zeros]))
    await expectFailure(tf.io.readIdx(fileOf(bomb)), 'DATA_LOSS', /does not expand to the 12 bytes/)
    const boast = gzipSync(Buffer.of(0, 0, 8, 1, 0xf0, 0, 0, 0))
    await expectFailure(tf.io.readIdx(fileOf(boast)), 'DATA_LOSS', /does not expand/)
  })

  test('an honest file that compresses as well as a bomb still reads', async () => {
    const file = gzipSync(Buffer.concat([Buffer.of(0, 0, 8, 1, 2, 0, 0, 1), zeros, Buffer.of(9)]))
    const values = (await tf.io.readIdx(fileOf(file))).dataSync<Uint8Array>()
    expect([values.length, values[0], values.at(-1)]).toEqual([2 ** 25 + 1, 0, 9])
  })

  test('a gzip bomb of text', () => {
    const bomb = Buffer.concat(Array(9).fill(gzipSync(zeros)))
    return expectFailure(tf.io.readText(fileOf(bomb)), 'RESOURCE_EXHAUSTED', /limit of 256 MiB/)
  })

  test('zip entries that hide data, share it or have a forbidden name', async () => {
    const small = npy(header('(1,)'), Buffer.alloc(4))
    const directory = (zip: Buffer) => zip.lastIndexOf('PK\x01\x02')
    const padded = Buffer.from(zipSync({ 'a.npy': Buffer.concat([small, zeros.subarray(0, 2 ** 20)]) }))
    await expectFailure(tf.io.readNpz(fileOf(padded)), 'DATA_LOSS', /entry "a.npy".*takes 4 bytes/)
    padded.writeUInt32LE(small.length, directory(padded) + 24)
    await expectFailure(tf.io.readNpz(fileOf(padded)), 'DATA_LOSS', /too many bytes/)

    const shared = Buffer.from(zipSync({ 'a.npy': small, 'b.npy': small }))
    shared.writeUInt32LE(0, directory(shared) + 42)
    await expectFailure(tf.io.readNpz(fileOf(shared)), 'DATA_LOSS', /overlaps/)
    await expectFailure(tf.io.readNpz(fileOf(zipSync({ '__proto__.npy': small }))), 'UNIMPLEMENTED', /__proto__/)
  })
})

test('a file of another kind is named', async () => {
  await expectFailure(
    tf.io.readNpy(fixture('dtypes.npz')),
    'INVALID_ARGUMENT',
    /readNpy\(".*dtypes.npz"\).*use tf.io.readNpz/,
  )
  await expectFailure(tf.io.readNpz(fixture('dtypes.safetensors')), 'INVALID_ARGUMENT', /use tf.io.readSafetensors/)
  await expectFailure(
    tf.io.readSafetensors(fileOf('version https://git-lfs.github.com/spec/v1')),
    'INVALID_ARGUMENT',
    /Git LFS/,
  )
  await expectFailure(tf.io.readIdx(fileOf('<!DOCTYPE html>')), 'INVALID_ARGUMENT', /web page/)
  await expectFailure(tf.io.readCsv(fixture('dtypes.npz')), 'INVALID_ARGUMENT', /export a spreadsheet as CSV/)
})

test('writers refuse what their format cannot hold, and bad arguments', async () => {
  const url = fileOf('old')
  await expectFailure(tf.io.writeNpy(url, tf.ones([1], 'bfloat16')), 'UNIMPLEMENTED', /NumPy has no bfloat16/)
  await expectFailure(tf.io.writeIdx(url, tf.ones([1], 'bool')), 'UNIMPLEMENTED', /IDX has no bool/)
  await expectFailure(tf.io.writeNpz(url, { '../a': tf.ones([1]) }), 'UNIMPLEMENTED', /safe path/)
  await expectFailure(
    tf.io.writeNpz(url, {}, { compressed: true } as any),
    'INVALID_ARGUMENT',
    /no option "compressed"/,
  )
  await expectFailure(tf.io.writeSafetensors(url, { a: [1] as any }), 'INVALID_ARGUMENT', /"a" must be a tensor/)
  await expectFailure(tf.io.writeNpy(tf.ones([1]) as any, url as any), 'INVALID_ARGUMENT', /path or URL first/)
  expect(bytesAt(url).toString()).toBe('old')
})

test('a writer takes the values that a variable has at the call', async () => {
  const w = tf.variable([1, 2])
  const writing = tf.io.writeNpz(fileOf(), { w })
  w.assign(tf.tensor([3, 4]))
  await writing
  expect((await tf.io.readNpz('test://file')).w.arraySync()).toEqual([1, 2])
})

test('the names in a .npz file are keys, whatever they look like', async () => {
  const names = ['x:0', '/layer/w', '../up', 'a\\b', 'é']
  const small = fixtureBytes('scalar.npy')
  const archive = zipSync(Object.fromEntries(names.map((name) => [`${name}.npy`, small])))
  expect(Object.keys(await tf.io.readNpz(fileOf(archive)))).toEqual(names)
})
