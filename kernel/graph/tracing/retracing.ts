import { describeArguments } from './arguments.ts'

/** So many traces within so many calls is more than a few shapes or modes would need. */
const MAX_TRACES = 5
const WINDOW_CALLS = 10

/** Warns, once, about a function that is traced so often that tracing makes it slower. */
export class RetracingMonitor {
  calls: number = 0
  private readonly tracedAt: number[] = []
  private previous: ReturnType<typeof describeArguments> = []
  private hasWarned: boolean = false

  constructor(
    private readonly name: string,
    private readonly parameters: readonly string[],
    private readonly hasSignature: boolean,
  ) {}

  traced(args: readonly unknown[]): void {
    if (this.hasWarned) return
    const [before, now] = [this.previous, describeArguments(args)]
    this.previous = now
    if (this.tracedAt.push(this.calls) > MAX_TRACES) this.tracedAt.shift()
    if (this.tracedAt.length < MAX_TRACES || this.calls - this.tracedAt[0] >= WINDOW_CALLS) return
    this.hasWarned = true
    const at = now.findIndex(({ key }, index) => key !== before[index]?.key)
    const which = this.parameters[at] ?? `argument ${at}`
    const change =
      at < 0 ? '' : ` The last time, ${which} went from ${before[at]?.text ?? 'nothing'} to ${now[at].text}.`
    const advice = this.hasSignature
      ? 'It computes with a size that its signature leaves open, so each size needs a trace. Pad to a few sizes.'
      : now[at]?.isHost
        ? 'Each new value or object is a new trace: pass a number that changes as a tensor, as in tf.scalar(n).'
        : "Each new shape is a new trace: give a signature with null for the sizes that vary, as in { dtype: 'float32', shape: [null, 3] }."
    console.warn(
      `tf.trace: ${this.name} was traced ${MAX_TRACES} times in its last ${this.calls - this.tracedAt[0] + 1} calls, ` +
        `and retracing is slow.${change} ${advice}`,
    )
  }
}
