import { type KeyboardEvent, type ReactNode, useId, useRef, useState } from 'react'
import './menu.css'

export interface MenuItem {
  readonly label: string
  readonly keys?: string
  /** Draws a line above it. */
  readonly startsGroup?: boolean
  readonly run: () => unknown
}

interface Props {
  readonly label: string
  readonly className?: string
  readonly tabIndex?: number
  /** Called when the menu opens. */
  readonly items: () => readonly MenuItem[]
  /** The face of the button. */
  readonly children: ReactNode
}

const MARGIN = 8

/** Below the button if it fits there, and always inside the window. */
function place(menu: HTMLElement, button: HTMLElement): void {
  const [anchor, { width, height }] = [button.getBoundingClientRect(), menu.getBoundingClientRect()]
  menu.style.left = `${Math.max(MARGIN, Math.min(anchor.left, innerWidth - width - MARGIN))}px`
  menu.style.top = `${Math.max(MARGIN, Math.min(anchor.bottom + 4, innerHeight - height - MARGIN))}px`
}

function moveFocus(event: KeyboardEvent<HTMLElement>): void {
  event.stopPropagation()
  if (event.key === 'Tab') return event.currentTarget.hidePopover()
  const items = [...event.currentTarget.querySelectorAll('button')]
  const at = items.indexOf(document.activeElement as HTMLButtonElement)
  const next = { ArrowDown: (at + 1) % items.length, ArrowUp: at - 1, Home: 0, End: -1 }[event.key]
  if (next === undefined) return
  event.preventDefault()
  items.at(next)?.focus()
}

/** A button that opens a list of commands. */
export function Menu({ label, className = 'icon-button', tabIndex, items, children }: Props): ReactNode {
  const id = useId()
  const button = useRef<HTMLButtonElement>(null)
  const [shown, setShown] = useState<readonly MenuItem[]>()
  return (
    <>
      <button
        ref={button}
        className={className}
        tabIndex={tabIndex}
        aria-label={label}
        title={label}
        aria-haspopup="menu"
        aria-expanded={shown !== undefined}
        popoverTarget={id}
      >
        {children}
      </button>
      <div
        id={id}
        className="menu"
        popover="auto"
        role="menu"
        aria-label={label}
        onKeyDown={moveFocus}
        onBeforeToggle={({ newState }) => setShown(newState === 'open' ? items() : undefined)}
        onToggle={({ newState, currentTarget }) => {
          if (newState !== 'open') return
          place(currentTarget, button.current!)
          currentTarget.querySelector('button')?.focus({ preventScroll: true })
        }}
      >
        {shown?.map(({ label, keys, startsGroup, run }) => (
          <button
            key={label}
            role="menuitem"
            tabIndex={-1}
            data-starts-group={startsGroup}
            onPointerMove={({ currentTarget }) => currentTarget.focus()}
            onClick={({ currentTarget }) => {
              currentTarget.parentElement!.hidePopover()
              run()
            }}
          >
            {label}
            {keys && <kbd aria-hidden>{keys}</kbd>}
          </button>
        ))}
      </div>
    </>
  )
}
