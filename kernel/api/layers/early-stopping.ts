// `tf.callbacks`.
import { invalid } from '../../runtime/errors.ts'
import type { Tensor } from '../../runtime/tensor.ts'
import type { CustomCallbackArgs } from './callbacks.ts'
import { Config } from './config.ts'
import type { Sequential } from './sequential.ts'

export interface EarlyStoppingCallbackArgs {
  /** The entry of the logs to watch. The default is 'val_loss'. */
  monitor?: string
  /** The least change that counts as better. The default is 0. */
  minDelta?: number
  /** How many epochs in a row may bring nothing better before training stops. The default is 0, which acts as 1. */
  patience?: number
  /** Which way is better. By default accuracy, precision, recall and r2Score should rise, and all else should fall. */
  mode?: 'auto' | 'min' | 'max'
  /** The value to beat from the start. */
  baseline?: number
  /** Whether to end with the weights of the best epoch. The default is false. */
  restoreBestWeights?: boolean
  /** Anything above 0 logs the epoch at which training stopped. */
  verbose?: number
}

/** A callback for `fit` that stops training when a result no longer improves. */
export function earlyStopping(args?: EarlyStoppingCallbackArgs): CustomCallbackArgs {
  return Config.read('callbacks.earlyStopping', args, (config): CustomCallbackArgs => {
    const monitor = (config.any('monitor') ?? 'val_loss') as string
    const mode = config.choice('mode', ['auto', 'min', 'max'], 'auto')
    const sign = mode === 'max' || (mode === 'auto' && /acc|precision|recall|r2Score/i.test(monitor)) ? -1 : 1
    const minDelta = Math.abs(config.number('minDelta', 0))
    const patience = config.count('patience', 0, 0)
    const baseline = config.any('baseline') === undefined ? Infinity : sign * config.number('baseline')
    const restores = config.flag('restoreBestWeights', false)
    const isVerbose = config.count('verbose', 0, 0) > 0

    let model: Sequential
    let best: { score: number; weights?: Tensor[] }
    let waited: number
    return {
      setModel: (trained) => (model = trained),
      onTrainBegin() {
        best = { score: baseline }
        waited = 0
      },
      onEpochEnd(epoch, logs) {
        if (!Object.hasOwn(logs, monitor)) {
          const fix = 'Set monitor to one of them, or give fit validationData or a validationSplit'
          throw invalid(
            `earlyStopping watches "${monitor}", but the logs have ${Object.keys(logs).join(', ')}. ${fix}.`,
          )
        }
        if (sign * logs[monitor] < best.score - minDelta) {
          best = { score: sign * logs[monitor], weights: restores ? model.getWeights() : undefined }
          waited = 0
        } else if (++waited >= patience) {
          model.stopTraining = true
          if (isVerbose) console.log(`Stopped early after epoch ${epoch + 1}.`)
        }
      },
      onTrainEnd: () => best.weights && model.setWeights(best.weights),
    }
  })
}
