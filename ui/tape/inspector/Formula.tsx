import katex from 'katex'
import 'katex/dist/katex.min.css'
import { type ReactElement, useLayoutEffect, useRef } from 'react'

/** Formulas also come from files, where one could ask for a box that covers the page. */
const MAX_EMS = 10

export function Formula({ tex }: { tex: string }): ReactElement {
  const element = useRef<HTMLSpanElement>(null)
  useLayoutEffect(
    () => katex.render(tex, element.current!, { throwOnError: false, strict: 'ignore', maxSize: MAX_EMS }),
    [tex],
  )
  return <span ref={element} />
}
