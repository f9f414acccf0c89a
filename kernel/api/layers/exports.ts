// What layers and models add to the `tf` namespace.
import { lacking } from '../lacking.ts'

/** Layers: functions with weights, for `tf.sequential` or for a loop of your own. */
export * as layers from './index.ts'
/** The first values of layers' weights. */
export * as initializers from './initializers.ts'
/** Penalties on layers' weights. */
export * as regularizers from './regularizers.ts'
/** Measures of predictions. Each takes the labels first, and most give one value an example. */
export * as metrics from './metrics.ts'
/** Callbacks for `fit`. */
export * as callbacks from './early-stopping.ts'

export type { CustomCallbackArgs, Logs } from './callbacks.ts'
export type { ModelCompileArgs } from './compile.ts'
export type { History, ModelFitArgs } from './fit.ts'
export { Sequential, type Sequential as LayersModel, sequential, type SequentialArgs } from './sequential.ts'
export type { LayerVariable } from './weight.ts'

/** @internal */
export const { constraints } = lacking('tf', 'Assign the constrained weight yourself, as in an onBatchEnd callback.')

/** @internal */
export const { Callback, CallbackList, CustomCallback, EarlyStopping, registerCallbackConstructor } = lacking(
  'tf',
  'Give fit a plain object, as { onEpochEnd(epoch, logs) {…} }, or tf.callbacks.earlyStopping().',
)
