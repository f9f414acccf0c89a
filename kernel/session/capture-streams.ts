import { Console } from 'node:console'
import { StringDecoder } from 'node:string_decoder'
import type { Output } from '../../shared/notebook/outputs.ts'

/**
 * Turns what is written to the standard streams into outputs. Within the function that this gives, writes reach the
 * real streams.
 */
export function captureStreams(show: (output: Output) => void): (action: () => void) => void {
  let isCapturing = true
  for (const name of ['stdout', 'stderr'] as const) {
    const write = process[name].write.bind(process[name]) as (...args: unknown[]) => boolean
    const decoder = new StringDecoder()
    process[name].write = (chunk: string | Uint8Array, ...rest: unknown[]): boolean => {
      if (!isCapturing) return write(chunk, ...rest)
      const text = typeof chunk === 'string' ? chunk : decoder.write(chunk)
      if (text) show({ output_type: 'stream', name, text })
      const done = rest.at(-1)
      if (typeof done === 'function') process.nextTick(done)
      return true
    }
  }
  // The usual console passes a callback with each write, to ignore errors, and a busy loop would pile those up.
  Object.assign(console, new Console({ stdout: process.stdout, stderr: process.stderr, ignoreErrors: false }))

  return (action) => {
    const before = isCapturing
    isCapturing = false
    try {
      action()
    } finally {
      isCapturing = before
    }
  }
}
