/** The messages of `native/tensorflow/message.h`: float64 numbers, and byte strings that follow their length. */

/** In the order of `native/tensorflow/commands.h`, which gives each one's fields. */
export const Command = {
  Open: 0,
  ListOps: 1,
  ListDevices: 2,
  AddFunction: 3,
  Execute: 4,
  Cancel: 5,
  Read: 6,
  Release: 7,
  Connect: 8,
  CheckAlive: 9,
  Close: 10,
} as const

export type Command = (typeof Command)[keyof typeof Command]

export const NUMBER_BYTES = 8
const HEADER_BYTES = 4 * NUMBER_BYTES
const FIRST_CAPACITY = 1024
/** Longer byte strings are sent from where they lie. */
const LONGEST_COPY = 16384

export class Request {
  private readonly command: Command
  private readonly finished: Uint8Array[] = []
  private buffer: Buffer = Buffer.allocUnsafe(FIRST_CAPACITY)
  private used: number = HEADER_BYTES

  constructor(command: Command) {
    this.command = command
  }

  number(value: number): this {
    this.reserve(NUMBER_BYTES)
    this.used = this.buffer.writeDoubleLE(value, this.used)
    return this
  }

  numbers(values: readonly number[]): this {
    this.number(values.length)
    for (const value of values) this.number(value)
    return this
  }

  bytes(value: Uint8Array): this {
    this.number(value.length)
    if (value.length > LONGEST_COPY) {
      this.startBuffer(FIRST_CAPACITY)
      this.finished.push(value)
    } else if (value.length > 0) {
      this.reserve(value.length)
      this.buffer.set(value, this.used)
      this.used += value.length
    }
    return this
  }

  text(value: string): this {
    const length = Buffer.byteLength(value)
    this.number(length).reserve(length)
    this.used += this.buffer.write(value, this.used)
    return this
  }

  /** The pieces to write, with the header that `native/tensorflow/requests.h` describes. */
  seal(id: number, blocks: boolean): Uint8Array[] {
    const pieces = [...this.finished, this.buffer.subarray(0, this.used)]
    const length = pieces.reduce((total, piece) => total + piece.length, -HEADER_BYTES)
    const header = pieces[0] as Buffer
    for (const [index, field] of [id, this.command, Number(blocks), length].entries()) {
      header.writeDoubleLE(field, index * NUMBER_BYTES)
    }
    return pieces
  }

  private reserve(length: number): void {
    if (this.used + length > this.buffer.length) this.startBuffer(Math.max(length, LONGEST_COPY))
  }

  private startBuffer(capacity: number): void {
    this.finished.push(this.buffer.subarray(0, this.used))
    this.buffer = Buffer.allocUnsafe(capacity)
    this.used = 0
  }
}

export class Reader {
  private readonly message: Buffer
  private offset: number = 0

  constructor(message: Buffer) {
    this.message = message
  }

  number(): number {
    return this.message.readDoubleLE((this.offset += NUMBER_BYTES) - NUMBER_BYTES)
  }

  bytes(): Buffer {
    const length = this.number()
    return this.message.subarray(this.offset, (this.offset += length))
  }

  list<T>(readItem: () => T, length: number = this.number()): T[] {
    const items: T[] = []
    while (items.length < length) items.push(readItem())
    return items
  }
}
