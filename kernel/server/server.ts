import { once } from 'node:events'
import { realpathSync } from 'node:fs'
import { createServer, type IncomingMessage, type ServerResponse, STATUS_CODES } from 'node:http'
import type { AddressInfo } from 'node:net'
import { type WebSocket, WebSocketServer } from 'ws'
import {
  CLOSE_REFUSED,
  MAX_CLIENT_MESSAGE_BYTES,
  type ServerMessage,
  SOCKET_PATH,
  TAPE_FILE_PATH,
} from '../../shared/protocol/client.ts'
import { encodeMessage } from '../../shared/protocol/codec.ts'
import { admit, assetPrefix, newToken, securityHeaders } from './access.ts'
import { serveFiles } from './files/routes.ts'
import { OpenNotebooks } from './open-notebooks.ts'
import { readUiFile } from './ui-files.ts'

const HOST = '127.0.0.1'
const MAX_PAGE_ID_LENGTH = 64

export interface ServerOptions {
  /** The folder whose notebooks are served. */
  readonly root: string
  /** The notebook that opens when a URL names none, relative to `root`. */
  readonly notebook: string
  /** A `.tape` file to show instead, under the name `notebook`. Then no notebook opens, and so no kernel starts. */
  readonly tape?: Buffer
  /** The first of these that is free is used. 0 stands for any port. */
  readonly ports: readonly number[]
  readonly token?: string
}

export interface RunningServer {
  readonly url: string
  reloadPages(): void
  /** Saves the notebooks and ends their kernels before it returns. The result warns of any that was not saved. */
  close(): string[]
}

interface Site {
  readonly token: string
  readonly root: string
  readonly notebooks: OpenNotebooks
  readonly tape: Buffer | undefined
}

async function respond(request: IncomingMessage, response: ServerResponse, site: Site): Promise<void> {
  const { token, root, notebooks, tape } = site
  const admission = admit(request, token)
  response.setHeaders(new Map(Object.entries(securityHeaders('host' in admission ? admission.host : undefined))))
  const send = (status: number, body: Buffer | string, type: string = 'text/plain; charset=utf-8'): void => {
    response.writeHead(status, { 'Content-Type': type }).end(body)
  }
  if ('reason' in admission) return send(admission.status, admission.reason)
  if (!tape && (await serveFiles(root, notebooks, admission.url, request, response))) return
  if (request.method !== 'GET' && request.method !== 'HEAD') return send(405, 'Only GET is served.')
  if (tape && admission.url.pathname === TAPE_FILE_PATH) return send(200, tape, 'application/octet-stream')
  try {
    const file = await readUiFile(admission.url.pathname, assetPrefix(token))
    if (file) send(200, file.body, file.type)
    else send(404, 'There is no such page.')
  } catch (error) {
    send(500, (error as Error).message)
  }
}

/** Serves a folder's notebooks on the loopback interface. This process never runs their code. */
export async function startServer(options: ServerOptions): Promise<RunningServer> {
  const root = realpathSync(options.root)
  const token = options.token ?? newToken()
  const notebooks = new OpenNotebooks(root)
  const sockets = new WebSocketServer({ noServer: true, maxPayload: MAX_CLIENT_MESSAGE_BYTES })
  const site: Site = { token, root, notebooks, tape: options.tape }
  const http = createServer((request, response) => void respond(request, response, site))
  // A large upload through a tunnel can take longer than Node's five minutes.
  http.requestTimeout = 0

  function connect(socket: WebSocket, query: URLSearchParams): void {
    // ws closes the socket itself after a message that is too large or breaks the protocol.
    socket.on('error', () => {})
    const name = query.get('notebook') ?? options.notebook
    try {
      const pageId = query.get('page')?.slice(0, MAX_PAGE_ID_LENGTH) ?? newToken()
      notebooks.open(name, pageId).connect(socket, pageId)
    } catch (error) {
      const refusal: ServerMessage = {
        type: 'refused',
        reason: `${name} cannot be opened: ${(error as Error).message}.`,
      }
      socket.send(encodeMessage(refusal))
      socket.close(CLOSE_REFUSED)
    }
  }

  http.on('upgrade', (request, socket, head) => {
    socket.on('error', () => socket.destroy())
    const admission = admit(request, token)
    if ('url' in admission && admission.url.pathname === SOCKET_PATH && !options.tape) {
      sockets.handleUpgrade(request, socket, head, (opened) => connect(opened, admission.url.searchParams))
    } else {
      const status = 'status' in admission ? admission.status : 404
      socket.end(`HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\nConnection: close\r\n\r\n`)
    }
  })

  for (const [index, port] of options.ports.entries()) {
    try {
      await once(http.listen(port, HOST), 'listening')
      break
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'EADDRINUSE' || index === options.ports.length - 1) throw error
    }
  }

  try {
    // Its kernel then starts while the browser does.
    if (!options.tape) notebooks.open(options.notebook, newToken())
  } catch {
    // The page that asks for it is told why.
  }

  const query = new URLSearchParams({ [options.tape ? 'tape' : 'notebook']: options.notebook, token })
  return {
    url: `http://${HOST}:${(http.address() as AddressInfo).port}/?${query.toString()}`,
    reloadPages() {
      for (const notebook of notebooks.all()) notebook.broadcast({ type: 'reload' })
    },
    close() {
      const warnings = notebooks.close()
      for (const socket of sockets.clients) socket.terminate()
      http.close().closeAllConnections()
      return warnings
    },
  }
}
