// The course in notebooks/lessons/. The page lists it, and the server copies from it.

/** The course's folder, both under notebooks/ and in the served folder. */
export const LESSONS_FOLDER = 'lessons'

export interface Lesson {
  readonly file: string
  /** The notebook's first heading. */
  readonly title: string
  /** The files beside it that it imports, reads or links to. */
  readonly needs: readonly string[]
}

const DIGITS = ['data/README.md', 'data/mnist-images.idx.gz', 'data/mnist-labels.idx.gz']

function lesson(name: string, title: string, data: readonly string[] = []): Lesson {
  return { file: `${name}.ipynb`, title: `${Number.parseInt(name)}. ${title}`, needs: ['exercise.ts', ...data] }
}

export const LESSONS: readonly Lesson[] = [
  lesson('01-tape', 'A derivative and a tape'),
  lesson('02-chain-rule', 'The chain rule, fan-out and paths'),
  lesson('03-tensors', 'Tensors, broadcasting and matmul gradients'),
  lesson('04-forward-mode', 'Forward against reverse mode'),
  lesson('05-higher-orders', 'Higher orders and Hessian-vector products'),
  lesson('06-custom-gradients', 'Custom gradients and checking them'),
  lesson('07-digits', 'Training a digit classifier', DIGITS),
  lesson('08-depth', 'Vanishing and exploding gradients'),
  lesson('09-sequences', 'Backpropagation through time, and attention'),
  lesson('10-clinic', 'A clinic of NaN and null gradients'),
  lesson('11-devices', 'Devices and data parallelism'),
  lesson('12-graphs', 'Tracing, and importing a model', [...DIGITS, 'data/digit-reader.pb']),
]
