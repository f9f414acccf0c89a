import { randomState, type RandomStream, restoreRandomState } from '../../runtime/random.ts'
import { viewOf } from '../../runtime/tensor.ts'
import { variablesMade } from '../../runtime/variable.ts'
import { RestorePoint } from './restore-point.ts'

/**
 * The restore points that are kept, oldest first. Whatever is overwritten is noted in the latest, and a point that is
 * let go is absorbed by the one before it. So a point and those after it hold all that has changed since, in any cell.
 */
export class UndoLog {
  private readonly points: RestorePoint[] = []
  private readonly holders: Map<RestorePoint, number> = new Map()
  /** The state that the last restore replaced, until another step begins. */
  private replaced: RestorePoint | undefined

  get latest(): RestorePoint | undefined {
    return this.points[this.points.length - 1]
  }

  /** The caller holds the point, and must close it. */
  open(step: number, random: RandomStream): RestorePoint {
    const point = new RestorePoint(step, random)
    this.points.push(point)
    return this.retain(point)
  }

  /** The point's step is over, and the caller lets it go. */
  close(point: RestorePoint): void {
    point.serialLimit = variablesMade()
    this.release(point)
  }

  retain(point: RestorePoint): RestorePoint {
    this.holders.set(point, (this.holders.get(point) ?? 0) + 1)
    return point
  }

  release(point: RestorePoint): void {
    const holders = this.holders.get(point)! - 1
    if (holders > 0) return void this.holders.set(point, holders)
    this.holders.delete(point)
    const place = this.points.lastIndexOf(point)
    if (place > 0) this.points[place - 1].absorb(point)
    this.points.splice(place, 1)
  }

  /** Training has gone on, so the last restore stands. */
  forgetReplaced(): void {
    this.replaced = undefined
  }

  /** Puts back the state at a point, and gives all that was put back. */
  restore(point: RestorePoint): RestorePoint {
    const whole = new RestorePoint(point.step, point.random)
    whole.serialLimit = point.serialLimit
    for (const later of this.points.slice(this.points.indexOf(point))) whole.absorb(later)
    const replaced = this.apply(whole)
    // After several restores in a row, it is the state before the first that has been kept nowhere else.
    if (this.replaced === undefined) this.replaced = replaced
    else this.replaced.absorb(replaced)
    return whole
  }

  /** Takes back the restores since the last update, and tells whether there were any. */
  undoRestore(): boolean {
    const { replaced } = this
    this.replaced = undefined
    if (replaced !== undefined) this.apply(replaced)
    return replaced !== undefined
  }

  /** Gives the state that it replaced. */
  private apply({ step, random, variables, optimizers }: RestorePoint): RestorePoint {
    const replaced = new RestorePoint(step, randomState())
    for (const variable of variables.keys()) replaced.noteVariable(variable, variable.contents)
    for (const [optimizer, { slots }] of optimizers) replaced.noteOptimizer(optimizer, slots.keys())
    // This is a change like any other, which a restore to a later step must undo.
    this.latest?.absorb(replaced)
    for (const [variable, old] of variables) variable.assign(viewOf(variable, variable.dims, old))
    for (const [optimizer, { updates, learningRate, slots }] of optimizers) {
      optimizer.updates = updates
      optimizer.learningRate = learningRate
      if (optimizer.slots.slotNames.length === 0) continue
      for (const [variable, values] of slots) optimizer.slots.of([variable])[0].values = values?.slice()
    }
    restoreRandomState(random)
    return replaced
  }
}
