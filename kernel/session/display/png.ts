import { encode } from 'fast-png'

/** Rows of grey, RGB or RGBA bytes. */
export interface Pixels {
  readonly width: number
  readonly height: number
  readonly channels: number
  readonly data: Uint8Array
}

/** As base64. Each pixel becomes a square of this side, because other viewers would blur a picture to enlarge it. */
export function pngOf({ width, height, channels, data }: Pixels, side: number = 1): string {
  const rowBytes = width * side * channels
  const enlarged = new Uint8Array(rowBytes * height * side)
  for (let y = 0; y < height; y++) {
    const start = y * side * rowBytes
    for (let x = 0; x < width * side; x++) {
      const from = (y * width + Math.floor(x / side)) * channels
      for (let channel = 0; channel < channels; channel++)
        enlarged[start + x * channels + channel] = data[from + channel]
    }
    for (let copy = 1; copy < side; copy++) enlarged.copyWithin(start + copy * rowBytes, start, start + rowBytes)
  }
  const png = encode({ width: width * side, height: height * side, channels, data: enlarged })
  return Buffer.from(png).toString('base64')
}
