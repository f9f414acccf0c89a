import type { ResponseTo, TapeEvent, TapeRequest, TapeResponse } from '../../../shared/recording/messages.ts'

/** Where the viewer's recordings come from. A new listener is first told of what exists already. */
export interface TapeSource {
  subscribe(listener: (event: TapeEvent) => void): () => void
  request(request: TapeRequest): Promise<TapeResponse>
}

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
