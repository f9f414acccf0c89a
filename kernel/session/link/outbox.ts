import { clipText, KEPT_FIRST_OUTPUTS, MAX_OUTPUTS } from '../../../shared/notebook/outputs.ts'
import type { KernelEvent } from '../../../shared/protocol/kernel.ts'

type OutputEvent = Extract<KernelEvent, { type: 'output' }>

/** How many outputs go out at once in each tick, before the rest are held and joined. */
const IMMEDIATE_OUTPUTS = 20
const MAX_HELD_TEXT = 1_000_000
/** Each tick earns the right to send this many held outputs, so the greater a flood, the less often it is sent. */
const HELD_OUTPUTS_A_TICK = 60
/** Allows for streams that the notebook joins. */
const MARGIN = 4

/**
 * Paces a kernel's outputs. The first few of a tick leave at once, so a line printed before a long native call is seen.
 * A flood is joined and cut here, because a notebook would keep only its ends anyway.
 */
export class Outbox {
  private readonly send: (event: KernelEvent) => void
  private held: OutputEvent[] = []
  private readonly immediate: number
  private allowance: number
  private ticksHeld: number = 0

  constructor(send: (event: KernelEvent) => void, immediate: number = IMMEDIATE_OUTPUTS) {
    this.send = send
    this.immediate = this.allowance = immediate
  }

  post(event: KernelEvent): void {
    if (event.type === 'output' && this.allowance-- <= 0) return this.hold(event)
    // These two refer to outputs, so they must not overtake them.
    if (event.type === 'finished' || event.type === 'display-updated') this.release()
    this.emit(event)
  }

  tick(): void {
    if (++this.ticksHeld * HELD_OUTPUTS_A_TICK < this.held.length) return
    this.release()
    this.allowance = this.immediate
  }

  release(): void {
    this.ticksHeld = 0
    for (const event of this.held.splice(0)) this.emit(event)
  }

  private hold(event: OutputEvent): void {
    const { output } = event
    const last = this.held.at(-1)
    const before = last?.run === event.run ? last.output : undefined
    if (output.output_type === 'stream' && before?.output_type === 'stream' && before.name === output.name) {
      before.text += output.text
      if (before.text.length > MAX_HELD_TEXT) before.text = clipText(before.text)
      return
    }
    if (output.output_type === 'stream') output.text = clipText(output.text)
    // What stays is more than a notebook keeps at either end, so the notebook makes the cut, and says so.
    if (this.held.push(event) > MAX_OUTPUTS + 2 * MARGIN) this.held.splice(KEPT_FIRST_OUTPUTS + MARGIN, 1)
  }

  private emit(event: KernelEvent): void {
    if (event.type === 'output' && event.output.output_type === 'stream')
      event.output.text = clipText(event.output.text)
    this.send(event)
  }
}
