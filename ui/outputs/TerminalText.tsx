import Anser from 'anser'
import { type ReactNode, useLayoutEffect, useRef } from 'react'

/** How far from the end still counts as at the end. */
const FOLLOW_MARGIN = 24

/** A carriage return starts its line again, which is how progress bars redraw. */
function applyCarriageReturns(text: string): string {
  if (!text.includes('\r')) return text
  return text
    .split('\n')
    .map((line) => line.split('\r').findLast((part) => part !== '') ?? '')
    .join('\n')
}

/** Text with its ANSI colours. A stream that grows is followed, unless the reader has scrolled up. */
export function TerminalText({ text, stream }: { text: string; stream?: string }): ReactNode {
  const element = useRef<HTMLPreElement>(null)
  const isFollowing = useRef(stream !== undefined)
  useLayoutEffect(() => {
    if (isFollowing.current && text !== '') element.current!.scrollTop = element.current!.scrollHeight
  }, [text])

  const parts = Anser.ansiToJson(applyCarriageReturns(text), { use_classes: true, remove_empty: true })
  return (
    <pre
      ref={element}
      className="terminal-text"
      data-stream={stream}
      onScroll={({ currentTarget: { scrollHeight, scrollTop, clientHeight } }) => {
        isFollowing.current = scrollHeight - scrollTop - clientHeight < FOLLOW_MARGIN
      }}
    >
      {parts.map(({ content, fg, decorations }, index) => (
        <span
          key={index}
          className={[fg?.replace('bright-', ''), ...decorations.map((it) => `ansi-${it}`)].join(' ').trim()}
        >
          {content}
        </span>
      ))}
    </pre>
  )
}
