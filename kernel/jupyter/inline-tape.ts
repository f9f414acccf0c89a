import { escapeMarkup } from '../../shared/html.ts'
import type { MimeBundle } from '../../shared/notebook/outputs.ts'
import type { RunInfo } from '../../shared/recording/messages.ts'
import { offlinePage } from '../offline/page.ts'

const FRAME_STYLE = 'display: block; width: 100%; height: 620px; border: 1px solid #8884; border-radius: 6px'

/**
 * The viewer in a frame that cannot reach Jupyter's page, so that it needs no extension and outlasts the kernel. There
 * is none for a run with no backward pass.
 */
export function inlineTape({ label, recordings }: RunInfo, tape: Uint8Array): MimeBundle | undefined {
  const featured = recordings.findLast(({ hasBackward }) => hasBackward)
  if (featured === undefined) return undefined
  const step = featured.step === undefined ? '' : `, at step ${featured.step.toLocaleString('en-US')}`
  const caption = `Tape of ${label}${step}: ${featured.ops.toLocaleString('en-US')} ops, forward and backward`
  const page = offlinePage('tape', caption, { bytes: Buffer.from(tape).toString('base64') })
  // Where a notebook is not trusted the frame is removed, and the caption is what is left.
  const html =
    `<details open><summary>${escapeMarkup(caption)}</summary>` +
    `<iframe title="Tape" sandbox="allow-scripts allow-downloads" loading="lazy" style="${FRAME_STYLE}" ` +
    `srcdoc="${escapeMarkup(page).replaceAll('\n', '&#10;')}"></iframe></details>`
  return { 'text/html': html, 'text/plain': caption }
}
