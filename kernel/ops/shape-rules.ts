import { broadcastShapes, formatShape, sameShape, type Shape, sizeOf } from '../../shared/shape.ts'
import { invalid } from '../runtime/errors.ts'
import type { Tensor } from '../runtime/tensor.ts'
import { integersOf } from '../runtime/values.ts'

/** Longer than any list of axes or sizes that makes sense, and short enough to read at once. */
const MAX_SETTING_LENGTH = 1 << 20

export function firstShape([x]: readonly Tensor[]): Shape[] {
  return [x.dims]
}

export function broadcastOrThrow(a: Shape, b: Shape): Shape {
  const shape = broadcastShapes(a, b)
  if (shape !== undefined) return shape
  throw invalid(
    `the shapes ${formatShape(a)} and ${formatShape(b)} do not broadcast. Counted from the last axis, sizes must be ` +
      'equal or 1. Line the axes up with reshape, expandDims or transpose.',
  )
}

export function broadcastShape(inputs: readonly Tensor[]): Shape[] {
  let shape = inputs[0].dims
  for (let index = 1; index < inputs.length; index++) shape = broadcastOrThrow(shape, inputs[index].dims)
  return [shape]
}

/** The one shape that all the tensors have. */
export function commonShape(tensors: readonly Tensor[]): Shape {
  const other = tensors.find((tensor) => !sameShape(tensor.dims, tensors[0].dims))
  if (other === undefined) return tensors[0].dims
  throw invalid(
    `the inputs must have one shape, but ${formatShape(tensors[0].dims)} is not ${formatShape(other.dims)}.`,
  )
}

export function checkShape(name: string, tensor: Tensor, expected: Shape): void {
  if (sameShape(tensor.dims, expected)) return
  throw invalid(`${name} must have shape ${formatShape(expected)}, but has ${formatShape(tensor.dims)}.`)
}

export function checkRank(name: string, dims: Shape, rank: number, fix: string = ''): void {
  if (dims.length !== rank) throw invalid(`${name} must have rank ${rank}, but has shape ${formatShape(dims)}.${fix}`)
}

export function checkMinRank(name: string, dims: Shape, rank: number): void {
  if (dims.length >= rank) return
  throw invalid(
    `${name} must have rank ${rank} or more, but has shape ${formatShape(dims)}. Add an axis with expandDims.`,
  )
}

/** An axis counted from the front. Negative ones count from the back. */
export function normalizeAxis(axis: number, rank: number): number {
  if (axis >= -rank && axis < rank) return axis < 0 ? axis + rank : axis
  const range =
    rank === 0 ? 'a scalar has none' : `with ${rank} ${rank === 1 ? 'axis' : 'axes'}, use ${-rank} to ${rank - 1}`
  throw invalid(`there is no axis ${axis}: ${range}.`)
}

/** Axes counted from the front, in ascending order. */
export function normalizeAxes(axes: readonly number[], rank: number): number[] {
  const sorted = axes.map((axis) => normalizeAxis(axis, rank))
  if (sorted.length < 2) return sorted
  sorted.sort((a, b) => a - b)
  const repeated = sorted.find((axis, index) => axis === sorted[index - 1])
  if (repeated !== undefined) throw invalid(`the axes ${formatShape(axes)} name axis ${repeated} twice.`)
  return sorted
}

/** The value of a setting that is one integer. */
export function integerOf(name: string, tensor: Tensor): number {
  if (tensor.size !== 1) throw invalid(`${name} must be one integer, but has shape ${formatShape(tensor.dims)}.`)
  return Number(tensor.storage[0])
}

/** The values of a setting that is a list of integers, of a given length if that is known. */
export function listOf(name: string, tensor: Tensor, length?: number): number[] {
  if (tensor.dims.length > 1 || tensor.size > MAX_SETTING_LENGTH) {
    throw invalid(`${name} must be a short list of integers, but has shape ${formatShape(tensor.dims)}.`)
  }
  const list = integersOf(tensor)
  if (length === undefined || list.length === length) return list
  throw invalid(`${name} must have ${length} ${length === 1 ? 'entry' : 'entries'}, but is ${formatShape(list)}.`)
}

/** The values of a setting that lists sizes. */
export function sizesOf(name: string, tensor: Tensor, length?: number): number[] {
  const sizes = listOf(name, tensor, length)
  if (sizes.some((size) => size < 0)) throw invalid(`${name} cannot be negative, but is ${formatShape(sizes)}.`)
  return sizes
}

export function countOf(name: string, tensor: Tensor): number {
  const count = integerOf(name, tensor)
  if (count < 0) throw invalid(`${name} cannot be negative, but is ${count}.`)
  return count
}

/** A shape as three axes: everything before `axis`, that axis, and everything after. */
export function around(shape: Shape, axis: number): [outer: number, size: number, inner: number] {
  return [sizeOf(shape, 0, axis), shape[axis], sizeOf(shape, axis + 1)]
}

/** A shape as a matrix whose rows run along the last axis. */
export function asRows(shape: Shape): [rows: number, size: number] {
  return [sizeOf(shape, 0, shape.length - 1), shape[shape.length - 1]]
}

/** 0, 1, …, count - 1. */
export function upTo(count: number): number[] {
  const integers: number[] = []
  for (let integer = 0; integer < count; integer++) integers.push(integer)
  return integers
}

/** The axis of the first input that the second input names. */
export function axisOf([x, axis]: readonly Tensor[]): number {
  return normalizeAxis(integerOf('the axis', axis), x.dims.length)
}
