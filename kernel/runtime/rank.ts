import type { NestedValues } from './values.ts'

/** A number of axes, for use in types, as in `Tensor<Rank.R2>`. */
export enum Rank {
  R0 = 'R0',
  R1 = 'R1',
  R2 = 'R2',
  R3 = 'R3',
  R4 = 'R4',
  R5 = 'R5',
  R6 = 'R6',
}

/** A rank that the compiler does not know. Such a tensor fits wherever a rank is asked for, with no cast. */
// oxlint-disable-next-line typescript/no-explicit-any -- only `any` is assignable both to and from every rank
export type AnyRank = any

/** The type of `shape` for each rank. */
export interface ShapeMap {
  [unknownRank: string]: number[]
  R0: number[]
  R1: [number]
  R2: [number, number]
  R3: [number, number, number]
  R4: [number, number, number, number]
  R5: [number, number, number, number, number]
  R6: [number, number, number, number, number, number]
}

/** The type of `arraySync()` for each rank. */
export interface ArrayMap {
  [unknownRank: string]: NestedValues
  R0: number
  R1: number[]
  R2: number[][]
  R3: number[][][]
  R4: number[][][][]
  R5: number[][][][][]
  R6: number[][][][][][]
}
