import { create } from 'zustand'
import type { KernelStatus, SaveStatus } from '../../shared/protocol/client.ts'
import { onMessage } from './socket.ts'

interface Status {
  readonly name: string
  readonly kernel: KernelStatus
  readonly save: SaveStatus
}

/** What the server says about the notebook's kernel and file. */
export const useStatus = create<Status>(() => ({ name: '', kernel: { state: 'starting' }, save: { state: 'saved' } }))

onMessage((message) => {
  if (message.type === 'kernel') useStatus.setState({ kernel: message.status })
  if (message.type === 'save') useStatus.setState({ save: message.status })
  if (message.type === 'snapshot') {
    useStatus.setState({ name: message.name, kernel: message.kernel, save: message.save })
    document.title = `${message.name} · Tapescope`
    // After a rename, a reload must find the notebook under its new name.
    const query = new URLSearchParams(location.search)
    query.set('notebook', message.name)
    history.replaceState(null, '', `?${query}`)
  }
})
