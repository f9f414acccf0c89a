import { readFileSync } from 'node:fs'
import { z } from 'zod'

const port = z.int().min(1).max(65535)

const connectionSchema = z.object({
  transport: z.enum(['tcp', 'ipc']).default('tcp'),
  ip: z.string().min(1).default('127.0.0.1'),
  shell_port: port,
  control_port: port,
  iopub_port: port,
  stdin_port: port,
  hb_port: port,
  /** Messages are not signed if it is empty. */
  key: z.string(),
  signature_scheme: z
    .enum(['hmac-sha256', 'hmac-sha384', 'hmac-sha512', 'hmac-sha1', 'hmac-md5'])
    .default('hmac-sha256'),
})

/** Where Jupyter wants a kernel to listen, and how both sign their messages. */
export type Connection = z.infer<typeof connectionSchema>

export function readConnectionFile(path: string): Connection {
  try {
    return connectionSchema.parse(JSON.parse(readFileSync(path, 'utf8')))
  } catch (error) {
    const reason = error instanceof z.ZodError ? z.prettifyError(error) : (error as Error).message
    throw new Error(`The connection file ${path} cannot be used: ${reason}`)
  }
}

export function addressOf({ transport, ip }: Connection, portNumber: number): string {
  if (transport === 'ipc') return `ipc://${ip}-${portNumber}`
  return `tcp://${ip.includes(':') ? `[${ip}]` : ip}:${portNumber}`
}
