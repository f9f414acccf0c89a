import { type ReactNode, useEffect, useState } from 'react'
import type { LiveTensors } from '../../shared/breakpoints/messages.ts'
import { onMessage, send } from '../connection/socket.ts'
import { useStatus } from '../connection/status.ts'

const REFRESH_MS = 2000
const NO_TENSORS: LiveTensors = { rows: [], count: 0, bytesByDevice: [], isPartial: false }

/** Asks the kernel whenever code has run, with one request under way at a time. */
export function useLiveTensors(): LiveTensors | undefined {
  const [tensors, setTensors] = useState<LiveTensors>()
  useEffect(() => {
    let [isAsking, isStale, hasWorkers] = [false, false, false]
    const ask = (): void => {
      isStale = isAsking
      isAsking ||= send({ type: 'debug', request: { type: 'list-tensors' } })
    }
    // A worker may be lost while no code runs.
    const timer = setInterval(() => (hasWorkers || useStatus.getState().kernel.state === 'busy') && ask(), REFRESH_MS)
    const stop = onMessage((message) => {
      const isGone = message.type === 'kernel' && !('engine' in message.status)
      if (isGone || message.type === 'snapshot' || message.type === 'tensors') isAsking = false
      if (isGone) {
        hasWorkers = false
        return setTensors(NO_TENSORS)
      }
      if (message.type === 'tensors') {
        hasWorkers = message.tensors.engines?.some(({ health }) => health !== undefined) ?? false
        setTensors(message.tensors)
      }
      const hasRun = message.type === 'console' ? message.entry.type === 'done' : message.type === 'kernel'
      if (hasRun || message.type === 'debug' || message.type === 'snapshot' || (isStale && !isAsking)) ask()
    })
    ask()
    return () => {
      clearInterval(timer)
      stop()
    }
  }, [])
  return tensors
}

export function WithTensors({ children }: { children: (tensors: LiveTensors | undefined) => ReactNode }): ReactNode {
  return children(useLiveTensors())
}
