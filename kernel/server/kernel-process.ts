import { type ChildProcess, spawn } from 'node:child_process'
import { join } from 'node:path'
import type { Duplex } from 'node:stream'
import type { Output } from '../../shared/notebook/outputs.ts'
import { type KernelCommand, type KernelEvent, kernelEventSchema } from '../../shared/protocol/kernel.ts'
import { PACKAGE_ROOT } from '../runtime/package-root.ts'
import { encodeFrame, frameReader, LINK_FD } from '../session/link/frames.ts'
import { Outbox } from '../session/link/outbox.ts'
import { TICK_MS } from '../session/link/server-link.ts'

const ENTRY = join(PACKAGE_ROOT, 'dist', 'kernel', 'session', 'kernel-main.js')
const KEPT_STDERR = 4000
/** Each may be a full pipe of 64 KB. */
const IMMEDIATE_RAW_OUTPUTS = 1
/** How long after the exit to wait for last words, when a process that a cell started holds the pipes open. */
const LAST_WORDS_MS = 500

export interface KernelListener {
  event(event: KernelEvent): void
  /** Text that went around the session's capture, as from a child process or native code. */
  rawOutput(name: 'stdout' | 'stderr', text: string): void
  /** The process ended without being told to. `reason` is for the user. */
  died(reason: string): void
}

function describeExit(code: number | null, signal: string | null, stderr: string): string {
  if (/heap out of memory/.test(stderr)) return 'The kernel ran out of memory.'
  if (signal === 'SIGKILL') return 'The kernel was killed (SIGKILL), which often means that memory ran out.'
  return signal ? `The kernel crashed (${signal}).` : `The kernel exited with code ${code}.`
}

/** A child process that runs one notebook's code. */
export class KernelProcess {
  private readonly child: ChildProcess
  private readonly pipe: Duplex | undefined
  private listener: KernelListener | undefined
  private isReady: boolean = false
  private stderr: string = ''
  /** Paces what goes around the kernel's own outbox. */
  private readonly raw: Outbox = new Outbox((event) => {
    if (event.type === 'output' && event.output.output_type === 'stream') {
      this.listener?.rawOutput(event.output.name as 'stdout' | 'stderr', event.output.text)
    }
  }, IMMEDIATE_RAW_OUTPUTS)
  private readonly ticks: NodeJS.Timeout = setInterval(() => this.raw.tick(), TICK_MS).unref()

  constructor(folder: string, listener: KernelListener) {
    this.listener = listener
    this.child = spawn(process.execPath, [ENTRY], {
      cwd: folder,
      stdio: ['ignore', 'pipe', 'pipe', 'overlapped'],
      // A group of its own keeps the terminal's Ctrl-C from it, and lets us end what its cells started.
      detached: process.platform !== 'win32',
      windowsHide: true,
    })
    this.child.on('error', (error) => this.end(`The kernel could not start (${error.message}).`))
    this.child.on('exit', (code, signal) => {
      const report = (): void => this.end(describeExit(code, signal, this.stderr))
      this.child.on('close', report)
      setTimeout(report, LAST_WORDS_MS).unref()
    })
    for (const name of ['stdout', 'stderr'] as const) {
      this.child[name]?.setEncoding('utf8').on('data', (text: string) => {
        if (name === 'stderr') this.stderr = (this.stderr + text).slice(-KEPT_STDERR)
        const output: Output = { output_type: 'stream', name, text }
        this.raw.post({ type: 'output', run: 0, output })
      })
    }
    this.pipe = this.child.stdio?.[LINK_FD] as Duplex | undefined
    // A broken pipe means that the process is gone, which the exit event reports.
    this.pipe?.on('error', () => {})
    const read = frameReader((message) => this.receive(kernelEventSchema.parse(message)))
    this.pipe?.on('data', (chunk: Buffer) => {
      try {
        read(chunk)
      } catch (error) {
        this.end(`The kernel was stopped because it sent a malformed message (${(error as Error).message}).`)
      }
    })
  }

  send(command: KernelCommand): void {
    this.pipe?.write(encodeFrame(command))
  }

  /** Ends the process and all that it started. The listener hears nothing more. */
  kill(): void {
    if (this.listener === undefined) return
    this.listener = undefined
    clearInterval(this.ticks)
    const { pid } = this.child
    try {
      if (pid !== undefined) process.kill(process.platform === 'win32' ? pid : -pid, 'SIGKILL')
    } catch {
      // It had ended already.
    }
    for (const stream of this.child.stdio ?? []) stream?.destroy()
  }

  private receive(event: KernelEvent): void {
    if (event.type === 'ready') this.isReady = true
    if (event.type === 'finished' || event.type === 'output') this.raw.release()
    this.listener?.event(event)
  }

  private end(reason: string): void {
    const { listener } = this
    this.raw.release()
    this.kill()
    listener?.died(this.isReady ? reason : `${reason}\n${this.stderr}`.trim())
  }
}
