import { formatLayerShape, type LayerShape } from './layer.ts'
import type { Sequential } from './sequential.ts'

const GAP = 3

function countOf(weights: readonly { size: number }[]): number {
  return weights.reduce((count, { size }) => count + size, 0)
}

/** The lines of `model.summary()`. Columns grow to fit, so that no name or shape is cut. */
export function summarize(
  model: Sequential,
  outputShapes: readonly LayerShape[],
  lineLength: number,
  positions: readonly number[],
): string[] {
  const rows = [
    ['Layer (type)', 'Output shape', 'Param #'],
    ...model.layers.map((layer, index) => [
      `${layer.name.replace(/\p{Cc}/gu, ' ')} (${layer.getClassName()})`,
      formatLayerShape(outputShapes[index]),
      String(countOf(layer.weights)),
    ]),
  ]
  let lines = rows.map(() => '')
  for (const column of [0, 1]) {
    const position = positions[column] ?? 0
    const least = Math.floor(position <= 1 ? position * lineLength : position)
    const end = Math.max(least, ...rows.map((row, index) => lines[index].length + row[column].length + GAP))
    lines = lines.map((line, index) => (line + rows[index][column]).padEnd(end))
  }
  const [header, ...body] = lines.map((line, index) => line + rows[index][2])
  const rule = '='.repeat(Math.max(lineLength, header.length, ...body.map((line) => line.length)))
  return [
    header,
    rule,
    ...body,
    rule,
    `Total params: ${countOf(model.weights)}`,
    `Trainable params: ${countOf(model.trainableWeights)}`,
    `Non-trainable params: ${countOf(model.nonTrainableWeights)}`,
  ]
}
