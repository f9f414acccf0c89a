/** The part of a canvas that the painters use, so that the same code can write an SVG. */
export type Pen = Pick<
  CanvasRenderingContext2D,
  | 'fillStyle'
  | 'strokeStyle'
  | 'lineWidth'
  | 'lineJoin'
  | 'globalAlpha'
  | 'font'
  | 'textAlign'
  | 'textBaseline'
  | 'setLineDash'
  | 'beginPath'
  | 'moveTo'
  | 'lineTo'
  | 'bezierCurveTo'
  | 'fillRect'
  | 'strokeRect'
  | 'fillText'
  | 'strokeText'
  | 'measureText'
> & {
  roundRect(x: number, y: number, width: number, height: number, radius: number): void
  fill(): void
  stroke(): void
}

const ANCHORS: Partial<Record<CanvasTextAlign, string>> = { center: 'middle', right: 'end' }
/** From the middle of a line to its baseline, in ems. Slide programs ignore `dominant-baseline`. */
const BASELINE_DROP = 0.33

const round = (number: number): number => Math.round(number * 100) / 100

/** XML has no way to write most control characters, or half of a surrogate pair. */
function escaped(text: string): string {
  return text
    .replaceAll(/[\p{Cc}\p{Cs}\uFFFE\uFFFF]/gu, '\uFFFD')
    .replaceAll(/[&<>"]/g, (it) => `&#${it.charCodeAt(0)};`)
}

type Attributes = Record<string, string | number | undefined>

/** Writes what is painted as plain paths and text. */
export class SvgPen implements Pen {
  fillStyle: string = '#000'
  strokeStyle: string = '#000'
  lineWidth: number = 1
  lineJoin: CanvasLineJoin = 'miter'
  globalAlpha: number = 1
  font: string = '10px sans-serif'
  textAlign: CanvasTextAlign = 'left'
  textBaseline: CanvasTextBaseline = 'middle'
  private readonly ruler: Pick<Pen, 'font' | 'measureText'>
  private readonly elements: string[] = []
  private dashes: number[] = []
  private path: string = ''

  constructor(ruler: Pick<Pen, 'font' | 'measureText'>) {
    this.ruler = ruler
  }

  setLineDash(dashes: Iterable<number>): void {
    this.dashes = [...dashes]
  }

  beginPath(): void {
    this.path = ''
  }

  moveTo(x: number, y: number): void {
    this.extend('M', x, y)
  }

  lineTo(x: number, y: number): void {
    this.extend(this.path === '' ? 'M' : 'L', x, y)
  }

  bezierCurveTo(...points: number[]): void {
    this.extend('C', ...points)
  }

  roundRect(x: number, y: number, width: number, height: number, radius: number): void {
    const corner = (toX: number, toY: number): void => this.extend('A', radius, radius, 0, 0, 1, toX, toY)
    this.moveTo(x, y + radius)
    corner(x + radius, y)
    this.lineTo(x + width - radius, y)
    corner(x + width, y + radius)
    this.lineTo(x + width, y + height - radius)
    corner(x + width - radius, y + height)
    this.lineTo(x + radius, y + height)
    corner(x, y + height - radius)
    this.extend('Z')
  }

  fill(): void {
    this.add('path', { d: this.path, fill: this.fillStyle })
  }

  stroke(): void {
    this.add('path', { d: this.path, ...this.outline() })
  }

  fillRect(x: number, y: number, width: number, height: number): void {
    this.add('rect', { x, y, width, height, fill: this.fillStyle })
  }

  strokeRect(x: number, y: number, width: number, height: number): void {
    this.add('rect', { x, y, width, height, ...this.outline() })
  }

  fillText(text: string, x: number, y: number): void {
    this.addText(text, x, y, { fill: this.fillStyle })
  }

  strokeText(text: string, x: number, y: number): void {
    this.addText(text, x, y, this.outline())
  }

  measureText(text: string): TextMetrics {
    this.ruler.font = this.font
    return this.ruler.measureText(text)
  }

  toSvg(width: number, height: number): string {
    const size = `width="${width}" height="${height}" viewBox="0 0 ${width} ${height}"`
    return [`<svg xmlns="http://www.w3.org/2000/svg" ${size}>`, ...this.elements, '</svg>\n'].join('\n')
  }

  private extend(command: string, ...numbers: number[]): void {
    this.path += command + numbers.map(round).join(' ')
  }

  private outline(): Attributes {
    return {
      fill: 'none',
      stroke: this.strokeStyle,
      'stroke-width': this.lineWidth,
      'stroke-linejoin': this.lineJoin,
      'stroke-dasharray': this.dashes.join(' ') || undefined,
    }
  }

  private addText(text: string, x: number, y: number, paint: Attributes): void {
    const [, weight, size, family] = /^(?:(\d+) )?([\d.]+)px (.*)$/s.exec(this.font)!
    const font = { 'font-family': family, 'font-size': size, 'font-weight': weight }
    const place = { x, y: y + BASELINE_DROP * Number(size), 'text-anchor': ANCHORS[this.textAlign] }
    if (text !== '') this.add('text', { ...place, ...font, ...paint }, text)
  }

  private add(tag: string, attributes: Attributes, text: string = ''): void {
    const written = Object.entries({ ...attributes, opacity: this.globalAlpha < 1 ? this.globalAlpha : undefined })
      .filter(([, value]) => value !== undefined)
      .map(([name, value]) => ` ${name}="${typeof value === 'number' ? round(value) : escaped(String(value))}"`)
    this.elements.push(`<${tag}${written.join('')}>${escaped(text)}</${tag}>`)
  }
}
