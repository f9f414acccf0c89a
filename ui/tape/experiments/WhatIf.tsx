import { Scissors, X } from 'lucide-react'
import { type ReactElement, useState } from 'react'
import { type Change, MAX_CHANGES, MAX_REPORTED } from '../../../shared/recording/experiments.ts'
import { NONE, Origin } from '../../../shared/recording/format.ts'
import { sizeOf } from '../../../shared/shape.ts'
import { formatNumber, formatValue } from '../format.ts'
import { IndexInputs } from '../inspector/IndexInputs.tsx'
import { shortNameOf } from '../inspector/ValueLink.tsx'
import { sourcesOf } from '../paths/store.ts'
import { pickElement, usePickedElement } from '../state/picked.ts'
import type { Shown } from '../state/store.ts'
import { Awaited, Caveats, DifferenceRows, Table } from './parts.tsx'
import { subjectOf, useExperiment, useExperiments } from './store.ts'
import { positionOf, subscriptOf } from './text.ts'

type Edit = Exclude<Change, { kind: 'cut' }>

const SIGNS: Readonly<Record<Edit['kind'], string>> = { set: '=', scale: '×=', add: '+=' }
const OPERATIONS: Readonly<Record<Edit['kind'], string>> = { set: 'set to', scale: 'multiply by', add: 'add' }
const MAX_CUTS = 6
/** With no backward pass, this many of the last named values are reported. */
const NAMED_RESULTS = 6

/** Undefined for text that is no number. */
function parseNumber(text: string): number | undefined {
  const spelled = text
    .trim()
    .replace('−', '-')
    .replace(/^([+-]?)inf(inity)?$/i, '$1Infinity')
  if (/^nan$/i.test(spelled)) return NaN
  return spelled === '' || Number.isNaN(Number(spelled)) ? undefined : Number(spelled)
}

/** A number in the code has no name. */
function labelOf({ history, summaries }: Shown, value: number): string {
  const isLiteral = history.recording.values.origin[value] === Origin.Literal
  return isLiteral ? `the ${formatValue(summaries.get(value))}` : shortNameOf(history, history.originalOf(value))
}

function describeChange(shown: Shown, change: Change): string {
  const { history } = shown
  const name = labelOf(shown, change.value)
  if (change.kind === 'cut') {
    const input = history.inputsOf(history.recording.values.producer[change.value])[change.position]
    return `cut ${name} → ${labelOf(shown, input)}`
  }
  const subscript = change.element === undefined ? '' : subscriptOf(history, change.value, change.element)
  return `${name}${subscript} ${SIGNS[change.kind]} ${formatNumber(change.amount, 7)}`
}

/** A change of the same kind to the same place gives way to the new one. */
function addChange(change: Change): void {
  const placeOf = (it: Change): string => [it.kind, it.value, it.kind === 'cut' ? it.position : it.element].join()
  useExperiments.setState(({ changes }) => ({
    changes: [...changes.filter((other) => placeOf(other) !== placeOf(change)), change].slice(-MAX_CHANGES),
  }))
}

function ChangeForm({ shown, selected }: { shown: Shown; selected: number }): ReactElement {
  const { history } = shown
  const { producer, origin } = history.recording.values
  const op = producer[history.argumentOf(selected)]
  const inputs = op === NONE ? [] : [...history.inputsOf(op)]
  const choices = [selected, ...new Set(inputs.filter((input) => input !== NONE && origin[input] === Origin.Literal))]
  const cuts = [...inputs.keys()].filter((position) => history.contributionOf(op, position) !== NONE).slice(0, MAX_CUTS)
  const [value, setValue] = useState(selected)
  const [kind, setKind] = useState<Edit['kind']>('set')
  const [isWhole, setWhole] = useState(false)
  const [text, setText] = useState('')
  const shape = history.shapeOf(value)
  const index = usePickedElement(shape)
  const amount = parseNumber(text)
  const isMisspelt = amount === undefined && text.trim() !== ''
  const isOneElement = sizeOf(shape) > 1 && !isWhole
  return (
    <>
      <form
        className="experiment-form"
        onSubmit={(event) => {
          event.preventDefault()
          if (amount !== undefined)
            addChange({ kind, value, amount, ...(isOneElement && { element: positionOf(index, shape) }) })
        }}
      >
        {choices.length === 1 ? (
          <b>{shortNameOf(history, value)}</b>
        ) : (
          <select
            className="select"
            aria-label="What to change"
            value={value}
            onChange={(event) => setValue(Number(event.target.value))}
          >
            {choices.map((choice) => (
              <option key={choice} value={choice}>
                {labelOf(shown, choice)}
              </option>
            ))}
          </select>
        )}
        {sizeOf(shape) > 1 && (
          <select
            className="select"
            aria-label="Which elements"
            value={Number(isWhole)}
            onChange={(event) => setWhole(event.target.value === '1')}
          >
            <option value={0}>at</option>
            <option value={1}>all</option>
          </select>
        )}
        {isOneElement && <IndexInputs shape={shape} element={index} onPick={pickElement} />}
        <select
          className="select"
          aria-label="Operation"
          value={kind}
          onChange={(event) => setKind(event.target.value as Edit['kind'])}
        >
          {Object.entries(OPERATIONS).map(([name, label]) => (
            <option key={name} value={name}>
              {label}
            </option>
          ))}
        </select>
        <input
          className="input is-amount"
          aria-label="Number"
          aria-invalid={isMisspelt}
          placeholder="number"
          value={text}
          onChange={(event) => setText(event.target.value)}
        />
        <button className="button" disabled={amount === undefined}>
          Replay
        </button>
        {cuts.map((position) => (
          <button
            key={position}
            type="button"
            className="button"
            title="Send no gradient back along this edge"
            onClick={() => addChange({ kind: 'cut', value: selected, position })}
          >
            <Scissors size={12} />
            Cut to {labelOf(shown, inputs[position])}
          </button>
        ))}
      </form>
      {isMisspelt && <p>Type a number, such as 0.5, 1e-8, Inf or NaN.</p>}
    </>
  )
}

function Outcomes({
  shown,
  selected,
  changes,
}: {
  shown: Shown
  selected: number
  changes: readonly Change[]
}): ReactElement {
  const { history } = shown
  const { graph, pass, recording } = history
  const named = (): Int32Array => graph.values.filter((it) => recording.values.name[it] !== NONE).slice(-NAMED_RESULTS)
  const targets = pass?.targets ?? [...named(), graph.values.at(-1)!]
  const looked = graph.nodeOf[selected] >= 0 ? [selected] : []
  const [values, gradients] = [
    [...targets, ...looked],
    [...looked, ...sourcesOf(history)],
  ].map((all) => [...new Set(all)])
  const report = [...new Set([...values, ...gradients])].slice(0, MAX_REPORTED)
  const result = useExperiment(shown, { type: 'what-if', ...subjectOf(shown), changes: [...changes], report })
  return (
    <Awaited result={result}>
      {({ outcomes, caveats }) => {
        const outcomesFor = (some: number[]): typeof outcomes =>
          some.flatMap((it) => outcomes.filter(({ value }) => value === it))
        const pulled = outcomesFor(gradients).filter(
          ({ value, gradient }) => gradient.before && !targets.includes(value),
        )
        return (
          <>
            <Table columns={['recorded', 'what if', 'change']}>
              {outcomesFor(values).map(({ value, forward }) => (
                <DifferenceRows key={value} history={history} value={value} isGradient={false} difference={forward} />
              ))}
              {pulled.map(({ value, gradient }) => (
                <DifferenceRows key={`∂${value}`} history={history} value={value} isGradient difference={gradient} />
              ))}
            </Table>
            <Caveats caveats={caveats} />
          </>
        )
      }}
    </Awaited>
  )
}

/** Changes values and cuts edges, and sets the replay's gradients beside the recorded ones. */
export function WhatIf({ shown, value }: { shown: Shown; value: number }): ReactElement {
  const changes = useExperiments((state) => state.changes)
  return (
    <>
      {value === NONE && <p>Select a node to change its value, or to cut an edge that leads to it.</p>}
      {value !== NONE && <ChangeForm key={`${shown.info.id} ${value}`} shown={shown} selected={value} />}
      {changes.length > 0 && (
        <ul className="experiment-changes" aria-label="Changes">
          {changes.map((change, at) => (
            <li key={at}>
              {describeChange(shown, change)}
              <button
                aria-label={`Take back ${describeChange(shown, change)}`}
                onClick={() => useExperiments.setState({ changes: changes.toSpliced(at, 1) })}
              >
                <X size={12} />
              </button>
            </li>
          ))}
        </ul>
      )}
      {changes.length > 0 && <Outcomes shown={shown} selected={value} changes={changes} />}
      {changes.length === 0 && value !== NONE && <p>The replay runs on a copy. Your variables stay as they are.</p>}
    </>
  )
}
