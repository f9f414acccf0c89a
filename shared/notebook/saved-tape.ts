// A small tape of a cell's last run lives in the cell's `metadata.tapescope.tape`: a `.tape` file, compressed with
// zlib, in base64. That is one line in a diff, which changes only when the cell is run.
import { Unzlib, zlibSync } from 'fflate'
import { damaged } from '../tape-file/container.ts'
import { TapeFile } from '../tape-file/reader.ts'
import type { Cell, Notebook } from './document.ts'

/** What a reader unpacks at most. Tapescope writes far less. */
const MAX_UNPACKED_BYTES = 16 * 2 ** 20
/** A piece this long unpacks to no more than about 4 MB. */
const PIECE_BYTES = 4096

type Fields = Readonly<Record<string, unknown>>

function fieldsOf(value: unknown): Fields {
  return typeof value === 'object' && value !== null && !Array.isArray(value) ? (value as Fields) : {}
}

export function packTape(bytes: Uint8Array): string {
  const packed = zlibSync(bytes)
  let binary = ''
  for (let at = 0; at < packed.length; at += PIECE_BYTES) {
    binary += String.fromCharCode(...packed.subarray(at, at + PIECE_BYTES))
  }
  return btoa(binary)
}

/** The bytes of a `.tape` file, which are yet to be checked. */
export function unpackTape(text: string): Uint8Array {
  const pieces: Uint8Array[] = []
  let length = 0
  try {
    const packed = Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0))
    const stream = new Unzlib((piece) => void (length += pieces[pieces.push(piece) - 1].length))
    for (let at = 0; at < packed.length && length <= MAX_UNPACKED_BYTES; at += PIECE_BYTES) {
      stream.push(packed.subarray(at, at + PIECE_BYTES), at + PIECE_BYTES >= packed.length)
    }
  } catch {
    throw damaged('it cannot be unpacked')
  }
  if (length > MAX_UNPACKED_BYTES) throw damaged(`it unpacks to more than ${MAX_UNPACKED_BYTES / 2 ** 20} MB`)
  const bytes = new Uint8Array(length)
  pieces.reduce((at, piece) => (bytes.set(piece, at), at + piece.length), 0)
  return bytes
}

/** The cell's tape as it is stored, if it has one. */
export function savedTapeOf(cell: Cell): string | undefined {
  const { tape } = fieldsOf(fieldsOf(cell.otherFields.metadata).tapescope)
  return cell.type === 'code' && typeof tape === 'string' ? tape : undefined
}

/** Throws a `TapeFileError` if the tape is damaged. */
export function openSavedTape(cell: Cell): TapeFile | undefined {
  const tape = savedTapeOf(cell)
  return tape === undefined ? undefined : new TapeFile(unpackTape(tape))
}

/** `tape` comes from `packTape`. Without it the cell's tape is removed. */
export function withSavedTape(cell: Cell, tape: string | undefined): Cell {
  if (tape === savedTapeOf(cell)) return cell
  const { tapescope, ...others } = fieldsOf(cell.otherFields.metadata)
  const { tape: _, ...ours } = fieldsOf(tapescope)
  const kept = tape === undefined ? ours : { ...ours, tape }
  const metadata = Object.keys(kept).length > 0 ? { ...others, tapescope: kept } : others
  return { ...cell, otherFields: { ...cell.otherFields, metadata } }
}

/** A notebook opts out with `"saveTapes": false` in its `metadata.tapescope`. */
export function savesTapes({ metadata }: Notebook): boolean {
  return fieldsOf(metadata.tapescope).saveTapes !== false
}
