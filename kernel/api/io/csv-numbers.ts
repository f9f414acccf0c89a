export type DecimalMark = '.' | ','

const UNGROUPED = /^[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?$/i
const NON_FINITE = /^([+-]?)(?:(nan)|inf|infinity|∞)$/i
const GROUPED: Readonly<Record<DecimalMark, RegExp>> = {
  '.': /^[+-]?[1-9]\d{0,2}([,'’\s])\d{3}(?:\1\d{3})*(?:\.\d*)?$/,
  ',': /^[+-]?[1-9]\d{0,2}([.'’\s])\d{3}(?:\1\d{3})*(?:,\d*)?$/,
}
const MISSING = /^(?:|n\/?a|#n\/a|null|none|[-–—?.])$/i
const FULL_WIDTH_OFFSET = 0xfee0

/** A number as JavaScript spells it, or undefined if the cell is no number under this decimal mark. */
export function spellNumber(cell: string, mark: DecimalMark): string | undefined {
  if (mark === '.' && UNGROUPED.test(cell)) return cell
  // Not NFKC, which would also turn 10² into 102.
  let text = cell
    .replace(/[＋-９]/g, (character) => String.fromCharCode(character.charCodeAt(0) - FULL_WIDTH_OFFSET))
    .replaceAll('−', '-')
  const nonFinite = NON_FINITE.exec(text)
  if (nonFinite) return nonFinite[2] ? 'NaN' : `${nonFinite[1]}Infinity`

  const grouped = GROUPED[mark].exec(text)
  if (grouped) text = text.replaceAll(grouped[1], '')
  if (mark === ',') text = text.includes('.') ? '' : text.replace(',', '.')
  return UNGROUPED.test(text) ? text : undefined
}

export function isNumber(cell: string): boolean {
  return spellNumber(cell, '.') !== undefined || spellNumber(cell, ',') !== undefined
}

/** Whether the cell is empty, or one of the usual ways to write "no value". */
export function isMissing(cell: string): boolean {
  return MISSING.test(cell)
}

/** Whether at least half of the values are numbers. The rest are then mistakes to report, not text. */
export function isMostlyNumbers(cells: readonly string[]): boolean {
  let balance = 0
  let numbers = 0
  for (const cell of cells) {
    if (isNumber(cell)) numbers++
    else if (!isMissing(cell)) balance--
  }
  return numbers > 0 && numbers + balance >= 0
}

/** Whether the cell's value depends on the decimal mark, as that of 1,234 does. */
export function isAmbiguous(cell: string): boolean {
  if (!/[.,．，]/.test(cell)) return false
  return spellNumber(cell, '.') !== undefined && spellNumber(cell, ',') !== undefined
}

/** The decimal mark of the first cell that can be read in only one way, as 1,5 and 1,234.5 can. */
export function provenMark(cells: readonly string[]): DecimalMark | undefined {
  for (const cell of cells) {
    if (!/[.,．，]/.test(cell)) continue
    const takesPoint = spellNumber(cell, '.') !== undefined
    if (takesPoint !== (spellNumber(cell, ',') !== undefined)) return takesPoint ? '.' : ','
  }
  return undefined
}
