import type { Cases } from '../samples.ts'
import { algebra } from './algebra.ts'
import { creation } from './creation.ts'
import { elementwise } from './elementwise.ts'
import { images2d } from './images.ts'
import { structure } from './structure.ts'

/** Calls that give the same result here as in TensorFlow.js. */
export const cases: Cases = { ...algebra, ...creation, ...elementwise, ...images2d, ...structure }
