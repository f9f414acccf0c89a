/** Decides where a worker or a client may listen. `native/tensorflow/listening.cc` then holds TensorFlow to it. */
import { lookup } from 'node:dns/promises'
import { once } from 'node:events'
import { type AddressInfo, createServer } from 'node:net'
import { badState, invalid } from '../../../runtime/errors.ts'
import { type Address, formatAddress } from './spec.ts'

export interface Listening {
  /** Empty for every interface. */
  readonly ip: string
  readonly port: number
}

const RISK = 'Whoever reaches the port can run any op there, and so read and write your files.'

const BIND_FAILURES: Readonly<Record<string, string>> = {
  EADDRINUSE: 'another program listens there. Stop it, or choose another port',
  EADDRNOTAVAIL: 'this machine has no such address',
  EACCES: 'that port needs privileges. Choose one above 1023',
}

async function resolveHost(host: string): Promise<string> {
  const found = await lookup(host, { all: true }).catch(() => [])
  const chosen = found.find(({ family }) => family === 4) ?? found[0]
  if (chosen === undefined) throw invalid(`The host ${host} is unknown.`)
  return chosen.address.replace(/^::ffff:(?=\d+\.)/i, '')
}

/** Binds the port for a moment, which picks one for port 0 and gives a clearer error than TensorFlow would. */
async function tryPort(ip: string, port: number): Promise<number> {
  const server = createServer((socket) => socket.destroy()).listen({ host: ip, port })
  try {
    await once(server, 'listening')
    return (server.address() as AddressInfo).port
  } catch (error) {
    const { code = '', message } = error as NodeJS.ErrnoException
    throw badState(`Cannot listen on ${formatAddress({ host: ip, port })}: ${BIND_FAILURES[code] ?? message}.`)
  } finally {
    await new Promise((closed) => server.close(closed))
  }
}

/** `flag` is how the user allows every interface, in the spelling of the command line or of the library. */
export async function planListening({ host, port }: Address, everywhere: boolean, flag: string): Promise<Listening> {
  // A machine behind address translation does not have the address under which the others know it.
  if (everywhere) return { ip: '', port: await tryPort('0.0.0.0', port) }
  if (process.platform !== 'linux') {
    throw badState(
      `On this system TensorFlow cannot be kept to ${host}: it would listen on every interface. ${RISK} ` +
        `If a firewall protects it, pass ${flag}.`,
    )
  }
  const ip = await resolveHost(host)
  if (/^[0.:]+$/.test(ip)) {
    throw invalid(`${host} means every interface. ${RISK} Give the address of one, or pass ${flag}.`)
  }
  return { ip, port: await tryPort(ip, port) }
}
