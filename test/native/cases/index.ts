import type { Kernel } from '../../../kernel/runtime/native/enums.ts'
import type { Case, Draw } from '../draw.ts'
import * as elementwise from './elementwise.ts'
import * as matrices from './matrices.ts'
import * as movement from './movement.ts'
import * as reductions from './reductions.ts'
import * as windows from './windows.ts'

export type KernelName = keyof typeof Kernel

/** Draws a valid call of each kernel. A kernel that is missing here does not type-check. */
export const CASES: Record<KernelName, (draw: Draw) => Case> = {
  Map: elementwise.map,
  Cast: elementwise.cast,
  Range: elementwise.range,
  Random: elementwise.random,
  Update: elementwise.update,
  Reduce: reductions.reduce,
  ArgReduce: reductions.argReduce,
  Scan: reductions.scan,
  TopK: reductions.topK,
  Softmax: reductions.softmax,
  CrossEntropy: reductions.crossEntropy,
  Multinomial: reductions.multinomial,
  Statistics: reductions.statistics,
  Histogram: reductions.histogram,
  Copy: movement.copy,
  Gather: movement.gather,
  GatherNd: movement.gatherNd,
  ScatterNd: movement.scatterNd,
  OneHot: movement.oneHot,
  BandPart: movement.bandPart,
  MatMul: matrices.matMul,
  Cholesky: matrices.cholesky,
  Solve: matrices.solve,
  TriangularSolve: matrices.triangularSolve,
  Determinant: matrices.determinant,
  Convolution: windows.convolution,
  Pool: windows.pool,
}
