import { type ErrorCode, invalid, TapescopeError } from '../../runtime/errors.ts'
import { quote } from './failures.ts'
import { checkFileLength, collect } from './file-length.ts'

const STATUS_ERRORS: Readonly<Record<number, ErrorCode>> = {
  401: 'UNAUTHENTICATED',
  403: 'PERMISSION_DENIED',
  404: 'NOT_FOUND',
  410: 'NOT_FOUND',
  429: 'RESOURCE_EXHAUSTED',
}

export async function readHttp(url: string): Promise<Uint8Array> {
  if (!URL.canParse(url)) throw invalid('That is not a valid URL.')
  const { username, password } = new URL(url)
  if (username || password) throw invalid('A URL cannot hold a password. Use tf.registerFileSystem to send one.')
  const request = new AbortController()
  try {
    const response = await fetch(url, { signal: request.signal })
    if (!response.ok) {
      const code = STATUS_ERRORS[response.status] ?? (response.status >= 500 ? 'UNAVAILABLE' : 'INVALID_ARGUMENT')
      throw new TapescopeError(code, `The server answered with status ${response.status}.`)
    }
    checkFileLength(Number(response.headers.get('content-length')))
    return response.body === null ? new Uint8Array() : await collect(response.body)
  } catch (error) {
    if (error instanceof TapescopeError) throw error
    const { message } = ((error as Error).cause ?? error) as Error
    throw new TapescopeError('UNAVAILABLE', `The download failed: ${quote(message, 200)}.`, { cause: error })
  } finally {
    // Frees the connection when the body was not read to its end.
    request.abort()
  }
}
