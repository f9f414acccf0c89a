// A page that is one file carries the worker's code inside its own.
import LayoutWorker from '../tape/graph/layout/worker.ts?worker&inline'

export function startLayoutWorker(): Worker {
  return new LayoutWorker()
}
