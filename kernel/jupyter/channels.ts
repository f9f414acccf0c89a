import type * as ZeroMq from 'zeromq'
import { addressOf, type Connection } from './connection-file.ts'
import { type Request, Wire } from './wire.ts'

/** How long the last replies have to leave once the kernel closes. */
const LINGER_MS = 1000
/** Past this many waiting messages, a client that has stopped reading misses outputs. */
const MAX_UNREAD_OUTPUTS = 50_000

export type RequestChannel = 'shell' | 'control'

export async function loadZeroMq(): Promise<typeof ZeroMq> {
  try {
    return await import('zeromq')
  } catch (error) {
    throw new Error(
      `The Jupyter kernel needs the optional package zeromq, which could not be loaded (${(error as Error).message.split('\n')[0]}). ` +
        'Install Tapescope again with "npm install --include=optional".',
    )
  }
}

/** A kernel's five sockets. */
export class Channels {
  private readonly wire: Wire
  private readonly sockets: Record<RequestChannel | 'stdin', ZeroMq.Router> & {
    iopub: ZeroMq.Publisher
    hb: ZeroMq.Reply
  }
  /** A socket takes one message at a time, and an output must leave before the reply that follows it. */
  private sending: Promise<void> = Promise.resolve()

  private constructor({ Router, Publisher, Reply }: typeof ZeroMq, connection: Connection) {
    const options = { linger: LINGER_MS, ipv6: connection.ip.includes(':') }
    this.wire = new Wire(connection)
    this.sockets = {
      // A client that connects again under its old identity takes over from the dead connection.
      shell: new Router({ ...options, handover: true }),
      control: new Router({ ...options, handover: true }),
      stdin: new Router({ ...options, handover: true }),
      iopub: new Publisher({ ...options, sendHighWaterMark: MAX_UNREAD_OUTPUTS }),
      hb: new Reply(options),
    }
  }

  static async open(connection: Connection): Promise<Channels> {
    const channels = new Channels(await loadZeroMq(), connection)
    for (const name of ['iopub', 'stdin', 'hb', 'control', 'shell'] as const) {
      const address = addressOf(connection, connection[`${name}_port`])
      await channels.sockets[name].bind(address).catch((error: Error) => {
        throw new Error(`The kernel cannot listen on ${address}: ${error.message}.`)
      })
    }
    return channels
  }

  /** Resolves when the sockets have closed. */
  async listen(receive: (channel: RequestChannel, request: Request) => void): Promise<void> {
    const { hb } = this.sockets
    const echo = async (): Promise<void> => {
      for await (const beat of hb) await hb.send(beat)
    }
    const read = async (channel: RequestChannel): Promise<void> => {
      for await (const frames of this.sockets[channel]) {
        try {
          receive(channel, this.wire.decode(frames))
        } catch (error) {
          console.error(`tapescope: A message on the ${channel} channel was dropped: ${(error as Error).message}.`)
        }
      }
    }
    await Promise.all([echo(), read('shell'), read('control')])
  }

  reply(channel: RequestChannel, { route, header }: Request, content: object): void {
    this.send(channel, this.wire.encode(route, header.msg_type.replace(/_request$/, '_reply'), content, header))
  }

  publish(type: string, content: object, parent: object): void {
    this.send('iopub', this.wire.encode([Buffer.from(type)], type, content, parent))
  }

  async close(): Promise<void> {
    await this.sending
    for (const socket of Object.values(this.sockets)) socket.close()
  }

  private send(channel: RequestChannel | 'iopub', frames: Buffer[]): void {
    const socket = this.sockets[channel]
    this.sending = this.sending
      .then(() => (socket.closed ? undefined : socket.send(frames)))
      .catch((error: Error) => console.error(`tapescope: A message could not be sent: ${error.message}.`))
  }
}
