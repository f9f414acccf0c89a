import { type KeyboardEvent, type ReactElement, useEffect, useId, useMemo, useRef, useState } from 'react'
import type { History } from '../../../shared/recording/history.ts'
import { scopePathOf, search } from './search.ts'

const MAX_LISTED = 100

interface Props {
  readonly history: History
  readonly onPick: (value: number) => void
  /** The search is over, and the keyboard should go back to the graph. */
  readonly onDone: () => void
}

function describePlace(history: History, value: number): string {
  const line = history.siteOf(value)?.line
  return [scopePathOf(history, value), line && `line ${line}`].filter(Boolean).join(' · ')
}

export function SearchBox({ history, onPick, onDone }: Props): ReactElement {
  const input = useRef<HTMLInputElement>(null)
  const listId = useId()
  const [query, setQuery] = useState('')
  const [index, setIndex] = useState(0)
  const [isOpen, setIsOpen] = useState(false)
  const { values, total } = useMemo(() => search(history, query, MAX_LISTED), [history, query])
  const isListed = isOpen && query.trim() !== ''

  useEffect(() => {
    const onSlash = (event: globalThis.KeyboardEvent): void => {
      if (event.key !== '/' || event.ctrlKey || event.metaKey || event.defaultPrevented) return
      if ((event.target as Element).closest('input, textarea, select, dialog, [contenteditable]')) return
      event.preventDefault()
      input.current?.focus()
      input.current?.select()
    }
    document.addEventListener('keydown', onSlash)
    return () => document.removeEventListener('keydown', onSlash)
  }, [])
  useEffect(() => {
    document.getElementById(`${listId}-${index}`)?.scrollIntoView({ block: 'nearest' })
  }, [listId, index])

  const pick = (value: number | undefined): void => {
    if (value === undefined) return
    onPick(value)
    onDone()
  }
  const onKeyDown = (event: KeyboardEvent): void => {
    const count = Math.max(1, values.length)
    if (event.key === 'ArrowDown') setIndex((index + 1) % count)
    else if (event.key === 'ArrowUp') setIndex((index + count - 1) % count)
    else if (event.key === 'Enter') pick(values[index])
    else if (event.key === 'Escape') onDone()
    else return
    event.preventDefault()
  }
  const shown = total > values.length ? `First ${values.length} of ` : ''
  return (
    <div className="graph-search">
      <input
        ref={input}
        className="input"
        role="combobox"
        aria-label="Search the graph"
        aria-expanded={isListed}
        aria-controls={listId}
        aria-activedescendant={isListed && total > 0 ? `${listId}-${index}` : undefined}
        placeholder="Search ops, names, lines  /"
        spellCheck={false}
        value={query}
        onChange={(event) => {
          setQuery(event.target.value)
          setIndex(0)
        }}
        onFocus={() => setIsOpen(true)}
        onBlur={() => setIsOpen(false)}
        onKeyDown={onKeyDown}
      />
      {isListed && (
        <div className="graph-matches" onMouseDown={(event) => event.preventDefault()}>
          <ul id={listId} role="listbox" aria-label="Matches">
            {values.map((value, at) => (
              <li
                key={value}
                id={`${listId}-${at}`}
                role="option"
                aria-selected={at === index}
                onClick={() => pick(value)}
              >
                <b>{history.nameOf(value)}</b> {history.makerOf(value)} <span>{describePlace(history, value)}</span>
              </li>
            ))}
          </ul>
          <p role="status">
            {total === 0
              ? 'No match. Try a name, an op, a scope, or “line 12”.'
              : `${shown}${total.toLocaleString('en-US')} ${total === 1 ? 'match' : 'matches'}`}
          </p>
        </div>
      )}
    </div>
  )
}
