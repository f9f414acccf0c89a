import { type KeyboardEvent, type ReactNode, useId, useLayoutEffect, useMemo, useRef } from 'react'
import { clipped, drawCards, LINE_HEIGHT, MIN_SCALE } from '../card-drawing.ts'
import type { LevelCard } from './level.ts'

interface Props {
  readonly cards: readonly LevelCard[]
  /** The nodes that the pass removes or adds, by name. */
  readonly changed: ReadonlySet<string>
  readonly change: 'removed' | 'added'
  readonly outputs: ReadonlySet<string>
  readonly selected: string | undefined
  readonly onPick: (card: LevelCard) => void
}

export function LevelDrawing({ cards, changed, change, outputs, selected, onPick }: Props): ReactNode {
  const { boxes, edges, nodeHeight, width, height } = useMemo(() => drawCards(cards), [cards])
  const arrow = useId()
  const scroller = useRef<HTMLDivElement>(null)
  // A long graph starts at the first thing that the pass changed.
  useLayoutEffect(() => {
    const element = scroller.current!
    const first = cards.findIndex(
      ({ kind, nodes }) => kind !== 'outside' && nodes.some(({ name }) => changed.has(name)),
    )
    const [box, scale] = [boxes[Math.max(first, 0)], element.scrollWidth / width]
    const left = first < 0 ? 0 : (box.left + box.width / 2) * scale - element.clientWidth / 2
    element.scrollTo(left, (box.top + nodeHeight / 2) * scale - element.clientHeight / 2)
  }, [cards, changed, boxes, width, nodeHeight])

  return (
    <div ref={scroller} className="stages-drawing">
      <svg viewBox={`-2 -6 ${width + 8} ${height + 8}`} style={{ maxWidth: width + 8, minWidth: width * MIN_SCALE }}>
        <marker id={arrow} viewBox="0 -3 6 6" markerWidth={6} markerHeight={6} refX={1} overflow="visible">
          <path d="M0,-3 6,0 0,3" />
        </marker>
        {edges.map((path, at) => (
          <path key={at} className="graph-output-edge" d={path} markerEnd={`url(#${arrow})`} />
        ))}
        {cards.map((card, at) => {
          const { kind, name, title, lines, nodes } = card
          const count = kind === 'outside' ? 0 : nodes.filter((node) => changed.has(node.name)).length
          const note = kind === 'scope' && count > 0 ? `${count} ${change}` : undefined
          const rows = [
            [title, 'is-name'],
            [lines[0], 'is-maker'],
            note === undefined ? [lines[1], 'is-type'] : [note, 'is-change'],
          ].filter(([text]) => text !== '')
          const label = `${kind === 'scope' ? `Open ${name.slice(0, -1)}` : name}${count > 0 ? `, ${note ?? change}` : ''}`
          const size = { width: boxes[at].width, height: nodeHeight, rx: nodes[0].op === 'Variable' ? 16 : 7 }
          const onKeyDown = (event: KeyboardEvent): void => {
            if (event.key !== 'Enter' && event.key !== ' ') return
            event.preventDefault()
            event.stopPropagation()
            onPick(card)
          }
          return (
            <g
              key={at}
              role="button"
              tabIndex={0}
              aria-label={`${label}: ${rows.map(([text]) => clipped(text)).join(' ')}`}
              aria-current={name === selected}
              transform={`translate(${boxes[at].left} ${boxes[at].top})`}
              data-kind={kind}
              data-change={count > 0 ? change : undefined}
              data-output={nodes.some((node) => outputs.has(node.name))}
              onClick={() => onPick(card)}
              onKeyDown={onKeyDown}
            >
              <title>{name}</title>
              {kind === 'scope' && <rect {...size} x={4} y={-4} />}
              <rect {...size} />
              {rows.map(([text, className], row) => (
                <text key={row} className={className} x={9} y={1 + (row + 1) * LINE_HEIGHT}>
                  {` ${clipped(text)}`}
                </text>
              ))}
            </g>
          )
        })}
      </svg>
    </div>
  )
}
