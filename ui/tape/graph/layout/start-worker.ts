/** The pages that need no server replace this file with ui/offline/start-worker.ts. */
export function startLayoutWorker(): Worker {
  return new Worker(new URL('./worker.ts', import.meta.url), { type: 'module' })
}
