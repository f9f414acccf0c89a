import katex from 'katex'
import 'katex/dist/katex.min.css'
import { type ReactElement, useLayoutEffect, useRef } from 'react'

export function Formula({ tex }: { tex: string }): ReactElement {
  const element = useRef<HTMLSpanElement>(null)
  useLayoutEffect(() => katex.render(tex, element.current!, { throwOnError: false, strict: 'ignore' }), [tex])
  return <span ref={element} />
}
