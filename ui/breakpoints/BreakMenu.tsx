import { ChevronDown, X } from 'lucide-react'
import { type ReactNode, useId, useRef, useState } from 'react'
import { type Breakpoints, isAnySet, MAX_BREAKPOINTS, NO_BREAKPOINTS } from '../../shared/breakpoints/settings.ts'
import { useConnection } from '../connection/socket.ts'
import { useNotebook } from '../notebook/store.ts'
import './breakpoints.css'
import { clearLine, setBreakpoints, useDebug } from './store.ts'
import { describeLine, summarize } from './wording.ts'

const MAX_SUMMARIZED = 2

function Switch({ field, label }: { field: 'nonFinite' | 'copy'; label: string }): ReactNode {
  const isOn = useDebug(({ breakpoints }) => breakpoints[field])
  return (
    <label className="break-row">
      <input type="checkbox" checked={isOn} onChange={() => setBreakpoints({ [field]: !isOn })} />
      {label}
    </label>
  )
}

interface BoundProps {
  readonly field: 'gradientAbove' | 'gradientBelow'
  readonly label: string
  readonly initial: string
}

/** A bound takes effect on Enter or on leaving its field, since the 1 of a half-typed 1e6 would pause a running cell. */
function Bound({ field, label, initial }: BoundProps): ReactNode {
  const bound = useDebug(({ breakpoints }) => breakpoints[field])
  const [typed, setTyped] = useState(initial)
  const [isEditing, setEditing] = useState(false)
  const isTyped = isEditing || bound === null || Number(typed) === bound
  const text = isTyped ? typed : String(bound)
  const isValid = Number.isFinite(Number(text)) && Number(text) > 0
  const commit = (): void => {
    if (!isEditing || !isValid) return
    setEditing(false)
    setBreakpoints({ [field]: Number(text) })
  }
  return (
    <>
      <div className="break-row">
        <label>
          <input
            type="checkbox"
            checked={bound !== null}
            disabled={bound === null && !isValid}
            onChange={() => setBreakpoints({ [field]: bound === null ? Number(text) : null })}
          />
          {label}
        </label>
        <input
          className="input"
          aria-label={`Bound for ${label.toLowerCase()}`}
          aria-invalid={!isValid}
          title="The size of a scalar, or the root mean square of a tensor"
          value={text}
          onChange={({ target }) => {
            setTyped(target.value)
            setEditing(true)
          }}
          onKeyDown={({ key }) => key === 'Enter' && commit()}
          onBlur={() => bound !== null && commit()}
        />
      </div>
      {!isValid && <p role="alert">A bound is a number above 0, such as {initial}.</p>}
    </>
  )
}

function Chip({ label, onRemove }: { label: string; onRemove: () => void }): ReactNode {
  return (
    <li>
      {label}
      <button aria-label={`Remove ${label}`} onClick={onRemove}>
        <X size={12} />
      </button>
    </li>
  )
}

function OpTypes(): ReactNode {
  const ops = useDebug(({ breakpoints }) => breakpoints.ops)
  const opNames = useDebug((state) => state.opNames)
  const [text, setText] = useState('')
  const [problem, setProblem] = useState('')
  const listId = useId()
  const add = (given: string): void => {
    const wanted = given.trim().toLowerCase()
    if (wanted === '') return
    const name = opNames.find((other) => other.toLowerCase() === wanted)
    if (name === undefined) {
      const alike = opNames.filter((other) => other.toLowerCase().includes(wanted)).slice(0, 3)
      const advice = alike.length > 0 ? `Try ${alike.join(', ')}.` : 'The Ops tab shows the raw names.'
      return setProblem(`There is no op named "${given.trim()}". ${advice}`)
    }
    setBreakpoints({ ops: [...new Set([...ops, name])].slice(-MAX_BREAKPOINTS) })
    setText('')
  }
  return (
    <>
      <label className="break-row">
        Op type
        <input
          className="input is-wide"
          list={listId}
          placeholder="MatMul, then Enter"
          spellCheck={false}
          value={text}
          onChange={({ target }) => {
            setText(target.value)
            setProblem('')
          }}
          onKeyDown={({ key }) => key === 'Enter' && add(text)}
        />
      </label>
      <datalist id={listId}>
        {opNames.map((name) => (
          <option key={name} value={name} />
        ))}
      </datalist>
      {problem && <p role="alert">{problem}</p>}
      <ul>
        {ops.map((op) => (
          <Chip key={op} label={op} onRemove={() => setBreakpoints({ ops: ops.filter((other) => other !== op) })} />
        ))}
      </ul>
    </>
  )
}

function Lines(): ReactNode {
  const lines = useDebug(({ breakpoints }) => breakpoints.lines)
  const cells = useNotebook(({ notebook }) => notebook?.cells)
  return (
    <>
      <div className="break-row">
        Line
        <span>Click its number, or press F9</span>
      </div>
      <ul>
        {lines.map((it) => (
          <Chip
            key={`${it.line}:${it.source}`}
            label={`${it.op === undefined ? '' : `${it.op} on `}${describeLine(it, cells ?? [])}`}
            onRemove={() => clearLine(it)}
          />
        ))}
      </ul>
    </>
  )
}

/** "Break on", in the top bar. */
export function BreakMenu(): ReactNode {
  const breakpoints = useDebug((state) => state.breakpoints)
  const isOffline = useConnection((connection) => connection.state !== 'open')
  const button = useRef<HTMLButtonElement>(null)
  const id = useId()
  const parts = summarize(breakpoints)
  const more = parts.length > MAX_SUMMARIZED ? ` +${parts.length - MAX_SUMMARIZED}` : ''
  return (
    <div className="break-on">
      <span id={`${id}label`}>Break on</span>
      <button
        ref={button}
        id={`${id}button`}
        className="button"
        aria-labelledby={`${id}label ${id}button`}
        data-set={parts.length > 0}
        disabled={isOffline}
        popoverTarget={id}
      >
        {parts.slice(0, MAX_SUMMARIZED).join(', ') + more || 'nothing'}
        <ChevronDown size={14} />
      </button>
      <div
        id={id}
        className="break-menu"
        popover="auto"
        role="dialog"
        aria-label="Breakpoints"
        onBeforeToggle={({ currentTarget }) => {
          currentTarget.style.right = `${Math.max(8, innerWidth - button.current!.getBoundingClientRect().right)}px`
        }}
      >
        <Switch field="nonFinite" label="NaN or Inf" />
        <Switch field="copy" label="Copy between devices" />
        <Bound field="gradientAbove" label="Gradient above" initial="1e3" />
        <Bound field="gradientBelow" label="Gradient below" initial="1e-7" />
        <hr />
        <OpTypes />
        <Lines />
        <hr />
        <div className="break-row">
          <select
            className="select"
            aria-label="Direction"
            value={breakpoints.direction}
            onChange={({ target }) => setBreakpoints({ direction: target.value as Breakpoints['direction'] })}
          >
            <option value="both">Forward and backward</option>
            <option value="forward">Forward only</option>
            <option value="backward">Backward only</option>
          </select>
          <button className="button" disabled={!isAnySet(breakpoints)} onClick={() => setBreakpoints(NO_BREAKPOINTS)}>
            Clear all
          </button>
        </div>
      </div>
    </div>
  )
}
