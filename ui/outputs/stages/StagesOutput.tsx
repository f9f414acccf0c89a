import { Fragment, type ReactNode, useMemo, useState } from 'react'
import { nodesOfStage, type StageNode, type StagesDisplay } from '../../../shared/notebook/stages-display.ts'
import { formatCount } from '../../tape/format.ts'
import { levelOf } from './level.ts'
import { LevelDrawing } from './LevelDrawing.tsx'
import '../graph-output.css'
import './stages.css'

function missingFrom(others: readonly StageNode[], nodes: readonly StageNode[]): Set<string> {
  const names = new Set(others.map(({ name }) => name))
  return new Set(nodes.map(({ name }) => name).filter((name) => !names.has(name)))
}

function Breadcrumbs({
  name,
  scope,
  onPick,
}: {
  name: string
  scope: string
  onPick: (to: string) => void
}): ReactNode {
  const parts = scope.split('/').slice(0, -1)
  return (
    <nav aria-label="Scopes of the graph">
      {[name, ...parts].map((part, depth) => (
        <Fragment key={depth}>
          {depth > 0 && <span aria-hidden>›</span>}
          <button
            disabled={depth === parts.length}
            onClick={() => onPick(depth === 0 ? '' : `${parts.slice(0, depth).join('/')}/`)}
          >
            {part}
          </button>
        </Fragment>
      ))}
    </nav>
  )
}

function NodeDetails({ node: { name, op, inputs, types, value, details = [] } }: { node: StageNode }): ReactNode {
  const given = value ?? inputs.join(', ')
  return <code>{[`${name} = ${op}${given && `(${given})`}`, ...types, ...details].join(' · ')}</code>
}

/** A `Graph` that need not have run, before and after each pass. */
export function StagesOutput({ display }: { display: StagesDisplay }): ReactNode {
  const { name, stages, failure } = display
  const [picked, setPicked] = useState(0)
  const [wantsBefore, setWantsBefore] = useState(false)
  const [opened, setOpened] = useState('')
  const [selected, setSelected] = useState<string>()
  const at = Math.min(picked, stages.length - 1)
  const isChanging = at > 0 && stages[at].nodes !== undefined
  const isBefore = isChanging && wantsBefore
  const shown = stages[isBefore ? at - 1 : at]

  const { nodes, removed, added } = useMemo(() => {
    const [before, after] = [nodesOfStage(display, Math.max(at - 1, 0)), nodesOfStage(display, at)]
    // Where only the first nodes are listed, one may be missing without having been removed.
    const isWhole = before.length === stages[Math.max(at - 1, 0)].count && after.length === stages[at].count
    const [from, to] = isWhole ? [before, after] : [[], []]
    return { nodes: isBefore ? before : after, removed: missingFrom(to, from), added: missingFrom(from, to) }
  }, [display, stages, at, isBefore])
  // A pass may have removed the whole of the scope that is open.
  const scope = nodes.some((node) => node.name.startsWith(opened)) ? opened : ''
  const outputs = useMemo(() => new Set(shown.outputs), [shown])
  const changed = isBefore ? removed : added
  const cards = useMemo(() => levelOf(nodes, scope, outputs, changed), [nodes, scope, outputs, changed])
  const node = nodes.find((it) => it.name === selected)

  const notes = [failure]
  if (at > 0 && !isChanging) notes.push('This pass changed nothing.')
  if (removed.size + added.size > 0) {
    notes.push(
      `This pass removed ${formatCount(removed.size, 'node')}${added.size > 0 ? ` and added ${added.size}` : ''}.`,
    )
  }
  if (nodes.length < shown.count) notes.push(`Only the first ${formatCount(nodes.length, 'node')} are drawn.`)
  if (cards.some(({ kind }) => kind === 'scope')) notes.push('Click a stack of cards to open it.')

  return (
    <figure className="graph-output stages" aria-label={`Graph ${name}`}>
      <div className="stages-list" role="group" aria-label="Passes">
        {stages.map(({ pass, count, nodes: listed }, index) => (
          <button
            key={index}
            aria-pressed={index === at}
            title={pass === null ? 'The graph before any pass' : `The graph after ${pass}`}
            onClick={() => setPicked(index)}
          >
            <span>{pass ?? 'before any pass'}</span>
            <small>{listed === undefined ? 'no change' : formatCount(count, 'node')}</small>
          </button>
        ))}
      </div>
      <div className="stages-bar">
        <Breadcrumbs name={name} scope={scope} onPick={setOpened} />
        {isChanging && (
          <div className="stages-sides" role="group" aria-label="Side of the pass">
            {['Before', 'After'].map((side) => (
              <button
                key={side}
                aria-pressed={isBefore === (side === 'Before')}
                onClick={() => setWantsBefore(side === 'Before')}
              >
                {side}
              </button>
            ))}
          </div>
        )}
      </div>
      {cards.length > 0 && (
        <LevelDrawing
          cards={cards}
          changed={changed}
          change={isBefore ? 'removed' : 'added'}
          outputs={outputs}
          selected={selected}
          onPick={(card) => (card.kind === 'scope' ? setOpened(card.name) : setSelected(card.name))}
        />
      )}
      <figcaption>
        {node && <NodeDetails node={node} />}
        {notes.filter((note) => note !== undefined).join(' ') || undefined}
      </figcaption>
    </figure>
  )
}
