import type { Plane } from '../../../shared/recording/elements.ts'
import { token } from '../../outputs/color-scheme.ts'
import { formatNumber } from '../format.ts'

/** The range of numbers that the colours span. A heatmap's is centred on zero. */
export interface Scale {
  readonly low: number
  readonly high: number
  readonly isImage: boolean
}

/** A lone NaN among thousands of cells must still catch the eye. */
const MIN_MARK = 9
const MAX_ENLARGED_MARKS = 200
const NUMBER_SIZE = { width: 46, height: 15 }

type Rgb = readonly number[]

function rgbOf(name: string): Rgb {
  return [1, 3, 5].map((at) => parseInt(token(name).slice(at, at + 2), 16))
}

function shareOf(element: number, { low, high }: Scale): number {
  // Halving first keeps the difference of two huge numbers finite.
  return high > low ? (element / 2 - low / 2) / (high / 2 - low / 2) : 0.5
}

function colourCells(planes: readonly Plane[], scale: Scale): HTMLCanvasElement {
  const [{ rows, columns, elements }] = planes
  const image = new ImageData(columns, rows)
  const [zero, positive, negative] = ['--bg', '--accent', '--gradient'].map(rgbOf)
  for (let cell = 0; cell < elements.length; cell++) {
    const signed = 2 * shareOf(Number(elements[cell]), scale) - 1
    const end = signed < 0 ? negative : positive
    for (let channel = 0; channel < 3; channel++) {
      image.data[4 * cell + channel] = scale.isImage
        ? 255 * shareOf(Number((planes[channel] ?? planes[0]).elements[cell]), scale)
        : zero[channel] + Math.abs(signed) * (end[channel] - zero[channel])
    }
    image.data[4 * cell + 3] = 255
  }
  const canvas = Object.assign(document.createElement('canvas'), { width: columns, height: rows })
  canvas.getContext('2d')!.putImageData(image, 0, 0)
  return canvas
}

/** NaN is a cross on magenta, and an infinity is its sign on the colour of text, so neither rests on hue alone. */
function markFaults(context: CanvasRenderingContext2D, planes: readonly Plane[], width: number, height: number): void {
  const [{ columns, elements }] = planes
  const faults: [cell: number, element: number][] = []
  for (let cell = 0; cell < elements.length; cell++) {
    const fault = planes.map((plane) => Number(plane.elements[cell])).find((it) => !Number.isFinite(it))
    if (fault !== undefined) faults.push([cell, fault])
  }
  const least = faults.length <= MAX_ENLARGED_MARKS ? MIN_MARK : 0
  const [across, down] = [Math.max(width, least), Math.max(height, least)]
  const [nan, infinity, ink] = ['--tensor-nan', '--text', '--surface'].map(token)
  const arm = Math.min(across, down, 16) * 0.3
  const hasNumbers = width >= NUMBER_SIZE.width && height >= NUMBER_SIZE.height
  const inside = (centre: number, size: number, limit: number): number =>
    Math.max(size / 2, Math.min(limit - size / 2, centre))
  context.lineWidth = 1.4
  for (const [cell, element] of faults) {
    const x = inside(((cell % columns) + 0.5) * width, across, columns * width)
    const y = inside((Math.floor(cell / columns) + 0.5) * height, down, planes[0].rows * height)
    const isNan = Number.isNaN(element)
    context.fillStyle = isNan ? nan : infinity
    context.fillRect(x - across / 2, y - down / 2, across, down)
    context.strokeStyle = context.fillStyle = isNan ? '#ffffff' : ink
    if (hasNumbers) context.fillText(formatNumber(element), x, y)
    if (hasNumbers || arm < 2) continue
    const strokes = isNan
      ? [
          [1, 1],
          [1, -1],
        ]
      : element > 0
        ? [
            [1, 0],
            [0, 1],
          ]
        : [[1, 0]]
    context.beginPath()
    for (const [dx, dy] of strokes) {
      context.moveTo(x - dx * arm, y - dy * arm)
      context.lineTo(x + dx * arm, y + dy * arm)
    }
    context.stroke()
  }
}

function writeNumbers(
  context: CanvasRenderingContext2D,
  plane: Plane,
  scale: Scale,
  width: number,
  height: number,
): void {
  const [text, onAccent, onGradient] = [token('--text'), token('--on-accent'), '#1b2130']
  for (let cell = 0; cell < plane.elements.length; cell++) {
    const element = plane.elements[cell]
    const signed = 2 * shareOf(Number(element), scale) - 1
    const label = [4, 3, 2, 1]
      .map((digits) => formatNumber(element, digits))
      .find((it) => context.measureText(it).width <= width - 6)
    context.fillStyle = signed > 0.7 ? onAccent : signed < -0.7 ? onGradient : text
    const [column, row] = [cell % plane.columns, Math.floor(cell / plane.columns)]
    context.fillText(label ?? '…', (column + 0.5) * width, (row + 0.5) * height)
  }
}

/** Draws one plane, or three as red, green and blue, with cells of the given size in CSS pixels. */
export function paintPlane(
  canvas: HTMLCanvasElement,
  planes: readonly Plane[],
  scale: Scale,
  width: number,
  height: number,
): void {
  const [{ rows, columns }] = planes
  canvas.width = Math.max(1, Math.round(columns * width * devicePixelRatio))
  canvas.height = Math.max(1, Math.round(rows * height * devicePixelRatio))
  const context = canvas.getContext('2d')!
  context.scale(canvas.width / (columns * width), canvas.height / (rows * height))
  context.imageSmoothingEnabled = false
  context.drawImage(colourCells(planes, scale), 0, 0, columns * width, rows * height)
  context.font = `10.5px ${token('--font-mono')}`
  context.textAlign = 'center'
  context.textBaseline = 'middle'
  if (!scale.isImage && width >= NUMBER_SIZE.width && height >= NUMBER_SIZE.height) {
    writeNumbers(context, planes[0], scale, width, height)
  }
  markFaults(context, planes, width, height)
}
