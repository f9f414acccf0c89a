// The entry point of a kernel process, which the server starts in the notebook's folder.
import { deflateRawSync } from 'node:zlib'
import type { KernelCommand } from '../../shared/protocol/kernel.ts'
import { packColumns } from '../../shared/protocol/packed-columns.ts'
import { captureStreams } from './capture-streams.ts'
import { allowForceStop } from './link/force-stop.ts'
import { Outbox } from './link/outbox.ts'
import { ServerLink, TICK_MS } from './link/server-link.ts'

// The link comes first: it ends this process if the server goes away while the runtime loads or builds.
const link = new ServerLink()
const { Session } = await import('./session.ts')
const { LiveDebugger } = await import('./live-debugger.ts')
const { answerAboutCode } = await import('./completion.ts')
const { engine } = await import('../runtime/native/addon.ts')
const { cancelKernelsOn } = await import('../runtime/native/launch.ts')

const outbox = new Outbox((event) => link.send(event))
const session = new Session({
  folder: process.cwd(),
  savesTapes: true,
  emit: (event) => outbox.post(event),
  attention: {
    flag: link.attention,
    serve() {
      link.poll(handle)
      if (performance.now() - lastTick >= TICK_MS / 2) tick()
    },
  },
})

const liveDebugger = new LiveDebugger(session, {
  emit(event) {
    outbox.release()
    outbox.post({ type: 'debug', event })
  },
  poll: () => link.poll(handle),
  sleep: () => link.sleep(),
})

let lastTick = 0

function tick(): void {
  lastTick = performance.now()
  liveDebugger.attach()
  session.flush()
  outbox.tick()
}

function handle(command: KernelCommand): void {
  switch (command.type) {
    case 'execute':
      liveDebugger.runStarted(command.node)
      void session.execute(command).then(() => liveDebugger.runEnded())
      break
    case 'interrupt':
      liveDebugger.interrupt()
      session.interrupt()
      break
    case 'debug':
      liveDebugger.handle(command.command)
      break
    case 'code-question': {
      const answer = answerAboutCode(command.question, new Map(session.scope.entries()))
      outbox.post({ type: 'code-answer', id: command.id, answer })
      break
    }
    case 'tape-request':
      try {
        const response = packColumns(session.recorder.answer(command.request), (it) => deflateRawSync(it, { level: 1 }))
        outbox.post({ type: 'tape-response', id: command.id, response })
      } catch (error) {
        outbox.post({ type: 'tape-failure', id: command.id, reason: String(error) })
      }
  }
}

captureStreams((output) => session.show(output))
process.on('uncaughtException', (error) => session.reportUncaught(error))
process.on('unhandledRejection', (reason) => session.reportUncaught(reason))
process.on('exit', () => {
  session.flush()
  outbox.release()
  link.drain()
})
setInterval(tick, TICK_MS)
cancelKernelsOn(link.unheardStops)
allowForceStop(link.forceStop, () => session.stoppedByForce())
link.listen(handle)
liveDebugger.announceOps()
link.send({ type: 'ready', engine: { ...engine } })
