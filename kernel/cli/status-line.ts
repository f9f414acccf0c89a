import stringWidth from 'string-width'

const ERASE = '\r\x1b[K'

/** A line at the bottom of a terminal that is drawn again in place. In a pipe or a file it writes nothing. */
export class StatusLine {
  private readonly write: (text: string) => void = process.stderr.write.bind(process.stderr)
  private isShown: boolean = false
  private isAtLineStart: boolean = true

  constructor() {
    if (!process.stderr.isTTY) return
    for (const stream of [process.stdout, process.stderr].filter(({ isTTY }) => isTTY)) {
      const write = stream.write.bind(stream) as (...args: unknown[]) => boolean
      stream.write = (chunk: string | Uint8Array, ...rest: unknown[]): boolean => {
        this.show('')
        if (chunk.length > 0) this.isAtLineStart = ['\n', 10].includes(chunk.at(-1)!)
        return write(chunk, ...rest)
      }
    }
  }

  /** Empty text removes the line. It never draws over a line that the program has begun. */
  show(text: string): void {
    if (!process.stderr.isTTY || !this.isAtLineStart || (text === '' && !this.isShown)) return
    const width = process.stderr.columns || 80
    const characters = Array.from(text.replace(/\p{Cc}/gu, ' ')).slice(0, width)
    // A line that wraps could not be erased.
    while (stringWidth(characters.join('')) >= width) characters.pop()
    this.write(ERASE + characters.join(''))
    this.isShown = text !== ''
  }
}
