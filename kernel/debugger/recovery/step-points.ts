import { Optimizer } from '../../api/train/optimizer.ts'
import type { Contents } from '../../runtime/handle.ts'
import { randomState, type RandomStream } from '../../runtime/random.ts'
import type { Variable } from '../../runtime/variable.ts'
import type { Segment } from '../segment.ts'
import type { RestorePoint } from './restore-point.ts'
import type { UndoLog } from './undo-log.ts'

/** Opens a restore point for each step of one run. A step begins where the update before it ended. */
export class StepPoints {
  private readonly log: UndoLog
  private current: RestorePoint | undefined
  /** Where the random numbers stood after the last update or, before any, after the last variable was made. */
  private random: RandomStream = randomState()

  constructor(log: UndoLog) {
    this.log = log
  }

  /** Whatever was drawn up to now is no part of the next step. */
  settle(): void {
    this.random = randomState()
  }

  /** A tape, a backward pass or an update of this step begins, in this segment. */
  enter(step: number, segment: Segment): void {
    if (this.current === undefined) {
      // Set-up code may have called `setSeed`.
      if (step === 1 && randomState().key !== this.random.key) this.settle()
      this.current = this.log.open(step, this.random)
    }
    segment.holdPoint(this.log, this.current)
  }

  assigned(variable: Variable, old: Contents): void {
    this.log.latest?.noteVariable(variable, old)
  }

  optimizing(optimizer: object, variables: readonly Variable[]): void {
    if (optimizer instanceof Optimizer) this.log.latest?.noteOptimizer(optimizer, variables)
  }

  /** The step has changed its variables, in this segment. */
  updated(segment: Segment): void {
    if (this.current === undefined) return
    this.current.hasUpdate = true
    segment.holdPoint(this.log, this.current)
    this.log.forgetReplaced()
  }

  endStep(): void {
    if (this.current === undefined) return
    this.log.close(this.current)
    this.current = undefined
  }
}
