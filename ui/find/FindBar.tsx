import { CaseSensitive, ChevronDown, ChevronUp, type LucideIcon, Regex, WholeWord, X } from 'lucide-react'
import { type KeyboardEvent, type ReactNode, useEffect, useMemo, useRef } from 'react'
import { useNotebook } from '../notebook/store.ts'
import { undo } from '../notebook/undo.ts'
import './find.css'
import { closeFind, findAll, goToMatch, replaceAll, replaceMatch, setQuery, useFind } from './store.ts'

interface ToolProps {
  readonly icon: LucideIcon
  readonly label: string
  readonly isOn?: boolean
  readonly onClick: () => void
}

function Tool({ icon: Icon, label, isOn, onClick }: ToolProps): ReactNode {
  return (
    <button className="icon-button" aria-label={label} title={label} aria-pressed={isOn} onClick={onClick}>
      <Icon size={15} />
    </button>
  )
}

function Outcome(): ReactNode {
  const { pattern, problem, active, replaced } = useFind()
  const cells = useNotebook(({ notebook }) => notebook?.cells)
  const found = useMemo(() => findAll(cells ?? [], pattern), [cells, pattern])
  if (problem) return problem
  if (replaced !== undefined) return `${replaced} replaced`
  if (pattern === undefined) return null
  const at = found.findIndex(({ cell, from }) => cell === active?.cell && from === active.from)
  return found.length === 0 ? 'No matches' : at < 0 ? `${found.length} found` : `${at + 1} of ${found.length}`
}

function onEnter(action: (event: KeyboardEvent) => void): (event: KeyboardEvent) => void {
  return (event) => event.key === 'Enter' && !event.nativeEvent.isComposing && action(event)
}

/** Find and replace, across all cells. */
export function FindBar(): ReactNode {
  const { openings, query, replacement, problem, replaced } = useFind()
  const input = useRef<HTMLInputElement>(null)
  useEffect(() => {
    input.current?.focus()
    input.current?.select()
  }, [openings])
  if (openings === 0) return null

  const option = (icon: LucideIcon, label: string, field: 'matchesCase' | 'isWholeWord' | 'isPattern'): ReactNode => (
    <Tool icon={icon} label={label} isOn={query[field]} onClick={() => setQuery({ [field]: !query[field] })} />
  )
  const undoReplacing = (): void => {
    undo()
    setQuery({})
  }
  return (
    <div
      className="find-bar"
      role="search"
      aria-label="Find in cells"
      onKeyDown={({ key }) => key === 'Escape' && closeFind()}
    >
      <input
        ref={input}
        className="input"
        aria-label="Find"
        aria-invalid={problem !== undefined}
        placeholder="Find"
        spellCheck={false}
        value={query.text}
        onChange={({ target }) => setQuery({ text: target.value })}
        onKeyDown={onEnter(({ shiftKey }) => goToMatch(shiftKey ? -1 : 1))}
      />
      <input
        className="input"
        aria-label="Replace with"
        placeholder="Replace with"
        spellCheck={false}
        value={replacement}
        onChange={({ target }) => useFind.setState({ replacement: target.value })}
        onKeyDown={onEnter(({ ctrlKey, metaKey }) => (ctrlKey || metaKey ? replaceAll() : replaceMatch()))}
      />
      <div className="find-tools">
        {option(CaseSensitive, 'Match case', 'matchesCase')}
        {option(WholeWord, 'Whole word', 'isWholeWord')}
        {option(Regex, 'Regular expression', 'isPattern')}
        <span role="status" title={problem} data-failed={problem !== undefined}>
          <Outcome />
        </span>
        <Tool icon={ChevronUp} label="Previous match" onClick={() => goToMatch(-1)} />
        <Tool icon={ChevronDown} label="Next match" onClick={() => goToMatch(1)} />
        <Tool icon={X} label="Close" onClick={closeFind} />
      </div>
      <div className="find-tools">
        <button className="button" onClick={replaceMatch}>
          Replace
        </button>
        <button className="button" onClick={replaceAll}>
          Replace all
        </button>
        {replaced !== undefined && (
          <button className="button" onClick={undoReplacing}>
            Undo
          </button>
        )}
      </div>
    </div>
  )
}
