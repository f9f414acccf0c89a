// Jupyter's messages as ZeroMQ frames: routing ids, a delimiter, a signature, and four parts in JSON.
import { createHmac, randomUUID, timingSafeEqual } from 'node:crypto'
import { z } from 'zod'
import type { Connection } from './connection-file.ts'

export const PROTOCOL_VERSION = '5.3'
const DELIMITER = Buffer.from('<IDS|MSG>')

const fields = z.record(z.string(), z.unknown())
const partsSchema = z.tuple([z.looseObject({ msg_type: z.string() }), z.unknown(), fields, fields])

export interface Request {
  /** Leads a reply back to the client that asked. */
  readonly route: readonly Buffer[]
  readonly header: { readonly msg_type: string }
  readonly metadata: Readonly<Record<string, unknown>>
  readonly content: Readonly<Record<string, unknown>>
}

export class Wire {
  private readonly connection: Connection
  private readonly session: string = randomUUID()

  constructor(connection: Connection) {
    this.connection = connection
  }

  /** Throws unless the message is well-formed and signed with the connection's key. */
  decode(frames: readonly Buffer[]): Request {
    const at = frames.findIndex((frame) => frame.equals(DELIMITER))
    const [signature, ...parts] = frames.slice(at + 1, at + 6)
    if (at < 0 || parts.length < 4) throw new Error('it lacks some of its parts')
    const expected = this.sign(parts)
    if (expected.length > 0 && !(signature.length === expected.length && timingSafeEqual(signature, expected))) {
      throw new Error('its signature is wrong')
    }
    const parsed = partsSchema.safeParse(parts.map((part): unknown => JSON.parse(part.toString())))
    if (!parsed.success) throw new Error('it is malformed')
    const [header, , metadata, content] = parsed.data
    return { route: frames.slice(0, at), header, metadata, content }
  }

  encode(route: readonly Buffer[], type: string, content: object, parent: object): Buffer[] {
    const header = {
      msg_id: randomUUID(),
      msg_type: type,
      session: this.session,
      username: 'tapescope',
      date: new Date().toISOString(),
      version: PROTOCOL_VERSION,
    }
    // Half of a surrogate pair, as a clipped text may end in, could not be saved as UTF-8 by Python.
    const wellFormed = (_: string, value: unknown): unknown =>
      typeof value === 'string' ? value.replace(/\p{Surrogate}/gu, '\ufffd') : value
    const parts = [header, parent, {}, content].map((part) => Buffer.from(JSON.stringify(part, wellFormed)))
    return [...route, DELIMITER, this.sign(parts), ...parts]
  }

  private sign(parts: readonly Buffer[]): Buffer {
    const { key, signature_scheme } = this.connection
    if (key === '') return Buffer.alloc(0)
    const hmac = createHmac(signature_scheme.slice('hmac-'.length), key)
    for (const part of parts) hmac.update(part)
    return Buffer.from(hmac.digest('hex'))
  }
}
