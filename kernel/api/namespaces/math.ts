// `tf.math`.
import type { Tensor2D } from '../../runtime/tensor.ts'
import { checkInteger, checkRank, checkSameShape } from '../arguments.ts'
import { onesLike } from '../functions/creation.ts'
import { scatterND } from '../functions/indexing.ts'
import { stack } from '../functions/joining.ts'
import { inDType, type Operand, toTensor } from '../operands.ts'

/** Counts how often each true class (the row) was predicted as each class (the column). */
export function confusionMatrix(labels: Operand, predictions: Operand, numClasses: number): Tensor2D {
  const caller = 'math.confusionMatrix'
  const [actual, predicted] = [labels, predictions].map((classes) => inDType(toTensor(caller, classes), 'int32'))
  checkRank(caller, 'the labels', actual, [1], 'class indices; argMax gives them for one-hot labels')
  checkSameShape(caller, 'the labels and the predictions', actual, predicted)
  const count = checkInteger(caller, 'numClasses', numClasses, 1)
  return scatterND(stack([actual, predicted], 1), onesLike(actual), [count, count])
}
