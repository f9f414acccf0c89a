import { Info } from 'lucide-react'
import { type ReactNode, useMemo } from 'react'
import { notesAt, rivalsAt } from '../../../shared/recording/notes/index.ts'
import { CodeText } from '../CodeText.tsx'
import { type Shown, useTape } from '../state/store.ts'
import { useAnswer } from './use-elements.ts'

/** The rules that often surprise, at the value where they apply. A replay passes them by. */
export function Notes({ shown, value }: { shown: Shown; value: number }): ReactNode {
  const isPlaying = useTape((state) => state.isPlaying)
  const rivals = isPlaying ? undefined : rivalsAt(shown.history, value)
  const answer = useAnswer(
    shown,
    rivals && { type: 'ties', recording: shown.info.id, value: rivals[0], other: rivals[1] },
  )
  const ties = typeof answer === 'object' ? answer.count : undefined
  const notes = useMemo(
    () => (isPlaying ? [] : notesAt(shown.history, value, { summary: (it) => shown.summaries.get(it), ties })),
    [shown, value, ties, isPlaying],
  )
  return notes.map(({ topic, text }) => (
    <p key={topic} className="inspector-note" role="note">
      <Info size={13} aria-hidden />
      <span>
        <CodeText text={text} />
      </span>
    </p>
  ))
}
