import { type ReactNode, useEffect, useState } from 'react'
import { act, pageUrl } from './api.ts'

/** The page for a file that opens into a ready notebook. It has that made, and goes there. */
export function OpeningPage({ path }: { path: string }): ReactNode {
  const [problem, setProblem] = useState<string>()
  useEffect(() => {
    act({ type: 'open', path }).then(
      (notebook) => location.replace(pageUrl('notebook', notebook)),
      (error: Error) => setProblem(error.message),
    )
  }, [path])
  if (problem === undefined) return null
  return (
    <main className="refusal" role="alert">
      <h1>This file cannot be opened</h1>
      <p>{problem}</p>
    </main>
  )
}
