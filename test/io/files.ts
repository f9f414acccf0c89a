import { readFileSync } from 'node:fs'
import { fileURLToPath } from 'node:url'
import { expect } from 'vitest'
import * as tf from '../../kernel/api/index.ts'

const stored = new Map<string, Uint8Array>()
tf.registerFileSystem('test', { read: (url) => stored.get(url)!, write: (url, bytes) => void stored.set(url, bytes) })

export const fixture = (name: string) => fileURLToPath(new URL(`fixtures/${name}`, import.meta.url))
export const fixtureBytes = (name: string) => readFileSync(fixture(name))

/** The URL of a file with these contents. */
export function fileOf(contents: Uint8Array | string = '', name = 'file') {
  stored.set(`test://${name}`, Buffer.from(contents))
  return `test://${name}`
}

export const bytesAt = (url: string) => Buffer.from(stored.get(url)!)

export const plain = (tensor: tf.Tensor) => ({
  dtype: tensor.dtype,
  shape: tensor.shape,
  values: [...tensor.dataSync()],
})

export async function expectFailure(
  action: Promise<unknown> | (() => unknown),
  code: string,
  message: RegExp | string,
) {
  const error = await (typeof action === 'function' ? (async () => action())() : action).then(
    () => undefined,
    (thrown) => thrown,
  )
  expect(error).toBeInstanceOf(tf.TapescopeError)
  expect(error.message).toMatch(message)
  expect(error.code).toBe(code)
}
