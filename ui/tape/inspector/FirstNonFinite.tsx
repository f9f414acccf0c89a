import { type ReactElement, useEffect, useState } from 'react'
import { ask } from '../state/source.ts'
import type { Shown } from '../state/store.ts'

/** Names the op in which a value's NaN or Inf first appeared, if that is in the recording on display. */
export function FirstNonFinite({ shown, value }: { shown: Shown; value: number }): ReactElement | null {
  const { source, history } = shown
  const [text, setText] = useState<string>()
  useEffect(() => {
    let isWanted = true
    const { id } = history.recording
    // The link beside this reports a failure, if it is followed.
    ask(source, { type: 'origin', recording: id, value }).then(
      (origin) => {
        if (!isWanted || origin.recording !== id || origin.value >= history.graph.nodeOf.length) return
        const [name, maker, site] = [
          history.nameOf(origin.value),
          history.makerOf(origin.value),
          history.siteOf(origin.value),
        ]
        setText(`It starts at ${name === maker ? maker : `${name} (${maker})`}${site ? `, line ${site.line}` : ''}.`)
      },
      () => {},
    )
    return () => {
      isWanted = false
      setText(undefined)
    }
  }, [source, history, value])
  return text === undefined ? null : <span className="is-bad">{text}</span>
}
