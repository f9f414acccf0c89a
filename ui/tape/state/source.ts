import type { ResponseTo, TapeRequest } from '../../../shared/recording/messages.ts'
import type { TapeSource } from '../../../shared/recording/source.ts'

export type { TapeSource }

/** The answer to a request. If there is none, it rejects with the reason as a sentence for the user. */
export async function ask<Request extends TapeRequest>(
  source: TapeSource,
  request: Request,
): Promise<ResponseTo<Request>> {
  const response = await source.request(request)
  if (response.type === 'unavailable') throw new Error(response.message)
  return response as ResponseTo<Request>
}

export function reasonOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error)
}
