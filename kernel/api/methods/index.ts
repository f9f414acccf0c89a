// Adds the chained methods to Tensor and Variable. The runtime cannot hold them, since it knows nothing of functions.
import type { AnyRank, Rank } from '../../runtime/rank.ts'
import './algebra.ts'
import type { AlgebraMethods } from './algebra.ts'
import './assignment.ts'
import type { AssignmentMethods } from './assignment.ts'
import './conversion.ts'
import type { ConversionMethods } from './conversion.ts'
import './elementwise.ts'
import type { ElementwiseMethods } from './elementwise.ts'
import './images.ts'
import type { ImageMethods } from './images.ts'
import './stand-ins.ts'
import './structure.ts'
import type { StructureMethods } from './structure.ts'

declare module '../../runtime/tensor.ts' {
  interface Tensor<out R extends Rank = AnyRank>
    extends AlgebraMethods<R>, ConversionMethods<R>, ElementwiseMethods<R>, ImageMethods<R>, StructureMethods<R> {}
}

declare module '../../runtime/variable.ts' {
  interface Variable<out R extends Rank = AnyRank> extends AssignmentMethods {}
}
