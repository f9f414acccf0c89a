// The file API's requests, once ../access.ts has admitted them. Every path goes through ../served-folder.ts.
import type { IncomingMessage, ServerResponse } from 'node:http'
import { json } from 'node:stream/consumers'
import { TAPE_FILE_PATH } from '../../../shared/protocol/client.ts'
import {
  FILE_CONTENT_PATH,
  type FileAction,
  fileActionSchema,
  type FileResult,
  FILES_PATH,
  type Listing,
  MAX_ACTION_BYTES,
} from '../../../shared/protocol/files.ts'
import { checkTapeSize } from '../../../shared/tape-file/container.ts'
import type { OpenNotebooks } from '../open-notebooks.ts'
import { nameWithin, resolveTarget } from '../served-folder.ts'
import { act } from './actions.ts'
import { listFolder } from './listing.ts'
import { reasonOf, Refusal, statusOf } from './refusal.ts'
import { download, upload } from './transfer.ts'

const VERBS: Readonly<Record<FileAction['type'], string>> = {
  new: 'added to',
  rename: 'renamed',
  duplicate: 'duplicated',
  delete: 'deleted',
  open: 'opened',
  lesson: 'opened',
  'shut-down': 'shut down',
}

async function readAction(request: IncomingMessage): Promise<FileAction> {
  if (!(Number(request.headers['content-length']) <= MAX_ACTION_BYTES)) {
    throw new Refusal(413, `it must give its length, which is at most ${MAX_ACTION_BYTES} bytes`)
  }
  try {
    return fileActionSchema.parse(await json(request))
  } catch {
    throw new Refusal(400, 'it is malformed')
  }
}

/** Answers a request if it is one of the file API's, and says whether it was. */
export async function serveFiles(
  root: string,
  notebooks: OpenNotebooks,
  { pathname, searchParams }: URL,
  request: IncomingMessage,
  response: ServerResponse,
): Promise<boolean> {
  const send = (body: Listing | FileResult): void => {
    response.writeHead(200, { 'Content-Type': 'application/json' }).end(JSON.stringify(body))
  }
  let failure = 'The request cannot be read'
  const attempting = (name: string, verb: string): string => {
    failure = `${name || 'The served folder'} cannot be ${verb}`
    return name
  }
  const path = searchParams.get('path') ?? ''

  try {
    switch (`${request.method} ${pathname}`) {
      case `GET ${FILES_PATH}`:
        send({ ...(await listFolder(root, attempting(path, 'listed'))), running: notebooks.running() })
        break
      case `POST ${FILES_PATH}`: {
        const action = await readAction(request)
        attempting(action.path, VERBS[action.type])
        send({ path: nameWithin(root, await act(root, notebooks, action)) })
        break
      }
      case `GET ${FILE_CONTENT_PATH}`: {
        const file = resolveTarget(root, attempting(path, 'read'))
        notebooks.at(file)?.saveNow()
        await download(file, response)
        break
      }
      case `PUT ${FILE_CONTENT_PATH}`: {
        const file = resolveTarget(root, attempting(path, 'written'))
        response.setHeader('ETag', await upload(file, request))
        send({ path: nameWithin(root, file) })
        break
      }
      case `GET ${TAPE_FILE_PATH}`:
        await download(resolveTarget(root, attempting(searchParams.get('tape') ?? '', 'read')), response, checkTapeSize)
        break
      default:
        return false
    }
  } catch (error) {
    if (response.headersSent) response.destroy()
    else {
      response.writeHead(statusOf(error), { 'Content-Type': 'text/plain; charset=utf-8' })
      response.end(`${failure}: ${reasonOf(error)}.`)
    }
  }
  return true
}
