import type { ReactNode } from 'react'
import { create } from 'zustand'

interface Question {
  readonly title: string
  readonly detail: string
  /** The label of the button that agrees. */
  readonly action: string
}

const useQuestion = create<{ asked?: Question & { answer(isAgreed: boolean): void } }>(() => ({}))

/** Asks before something that cannot be undone. */
export function confirm(question: Question): Promise<boolean> {
  useQuestion.getState().asked?.answer(false)
  return new Promise((answer) => useQuestion.setState({ asked: { ...question, answer } }))
}

function showModal(dialog: HTMLDialogElement | null): void {
  dialog?.showModal()
}

export function Confirmation(): ReactNode {
  const { asked } = useQuestion()
  if (asked === undefined) return null
  return (
    <dialog
      key={asked.title}
      ref={showModal}
      className="confirmation"
      aria-label={asked.title}
      onClose={({ currentTarget }) => {
        useQuestion.setState({ asked: undefined })
        asked.answer(currentTarget.returnValue === 'agreed')
      }}
    >
      <h2>{asked.title}</h2>
      <p>{asked.detail}</p>
      <form method="dialog">
        <button className="button">Cancel</button>
        <button className="button primary" value="agreed">
          {asked.action}
        </button>
      </form>
    </dialog>
  )
}
