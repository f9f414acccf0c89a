// The kernel's second thread. It owns the pipe to the server, so messages flow while a cell holds the main thread.
import { Socket } from 'node:net'
import { workerData } from 'node:worker_threads'
import type { KernelCommand } from '../../../shared/protocol/kernel.ts'
import { forceStopIfStuck } from './force-stop.ts'
import { frameReader, LINK_FD } from './frames.ts'
import { asksToStop, type RelaySettings } from './server-link.ts'

const { port, attention, unheardStops, forceStop, unsentBytes, tickMs } = workerData as RelaySettings
const pipe = new Socket({ fd: LINK_FD })

function pass(command: KernelCommand): void {
  if (asksToStop(command)) Atomics.add(unheardStops, 0, 1)
  // It fails in a Node that was built with no inspector. The page then offers a restart.
  if (command.type === 'interrupt') forceStopIfStuck(forceStop).catch(() => {})
  port.postMessage(command)
  Atomics.store(attention, 0, 1)
  Atomics.notify(attention, 0)
}

pipe.on(
  'data',
  frameReader((command) => pass(command as KernelCommand)),
)

port.on('message', (frame: Uint8Array) => {
  pipe.write(frame, () => {
    Atomics.sub(unsentBytes, 0, frame.length)
    Atomics.notify(unsentBytes, 0)
  })
})

// A busy cell starves the main thread's timers. This makes it flush its output all the same.
setInterval(() => Atomics.store(attention, 0, 1), tickMs)

// The server is gone, and the main thread may be in a loop that never ends. The server made this process the leader
// of a group, so the processes that cells started end with it.
pipe.on('error', () => pipe.destroy())
pipe.on('close', () => process.kill(process.platform === 'win32' ? process.pid : -process.pid, 'SIGKILL'))
