import type { ReactNode } from 'react'

/** Plain text, with whatever stands between backticks set as code. */
export function CodeText({ text }: { text: string }): ReactNode {
  return text.split(/`([^`]+)`/).map((part, at) =>
    at % 2 === 1 ? (
      <code key={at} className="tape-code">
        {part}
      </code>
    ) : (
      part
    ),
  )
}
