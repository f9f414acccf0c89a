import type { TapeEvent, TapeRequest, TapeResponse } from './messages.ts'

/** Where the viewer's recordings come from. A new listener is first told of what exists already. */
export interface TapeSource {
  /** There is no kernel behind it, so the viewer offers nothing that would have to run. */
  readonly isFile?: boolean
  subscribe(listener: (event: TapeEvent) => void): () => void
  request(request: TapeRequest): Promise<TapeResponse>
}
