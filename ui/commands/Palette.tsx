import fuzzysort from 'fuzzysort'
import { type KeyboardEvent, type ReactNode, useEffect, useId, useRef, useState } from 'react'
import type { Listing } from '../../shared/protocol/files.ts'
import type { MenuItem } from '../app/Menu.tsx'
import { joinPath, pageUrl } from '../files/api.ts'
import { refresh, useFiles } from '../files/store.ts'
import { lessonItems } from '../lessons/lesson-items.ts'
import { focusCell } from '../notebook/focus.ts'
import { cells } from '../notebook/selection.ts'
import { headingsOf } from '../outputs/Markdown.tsx'
import { ALL_COMMANDS } from './commands.ts'
import { menuItemOf } from './keys.ts'
import { usePalette } from './palette-store.ts'
import './palette.css'

const MAX_SHOWN = 100

function headingItems(): MenuItem[] {
  return cells()
    .filter(({ type }) => type === 'markdown')
    .flatMap(({ id, source }) =>
      headingsOf(source).map((text) => ({ label: `Go to # ${text}`, run: () => focusCell(id, 'select') })),
    )
}

function fileItems(folder: string, listing: Listing | undefined): MenuItem[] {
  const pages = new Map(listing?.running.map(({ path }) => [path, pageUrl('notebook', path)]))
  for (const { name, opensAs } of listing?.entries ?? []) {
    if (opensAs) pages.set(joinPath(folder, name), pageUrl(opensAs, joinPath(folder, name)))
  }
  return [...pages].map(([path, url]) => ({ label: `Open ${path}`, run: () => location.assign(url) }))
}

function search(items: readonly MenuItem[], text: string): { item: MenuItem; face: ReactNode }[] {
  if (text.trim() === '') return items.slice(0, MAX_SHOWN).map((item) => ({ item, face: item.label }))
  return fuzzysort
    .go(text, items, { key: 'label', limit: MAX_SHOWN, threshold: 0.3 })
    .map((found) => ({ item: found.obj, face: found.highlight((part, key) => <mark key={key}>{part}</mark>) }))
}

function reveal(option: HTMLElement | null): void {
  option?.scrollIntoView({ block: 'nearest' })
}

function OpenPalette(): ReactNode {
  const id = useId()
  const dialog = useRef<HTMLDialogElement>(null)
  const [text, setText] = useState('')
  const [wanted, setWanted] = useState(0)
  const [fixedItems] = useState(() => [
    ...ALL_COMMANDS.map((command) => menuItemOf(command)),
    ...headingItems(),
    ...lessonItems('Lesson '),
  ])
  const { folder, listing } = useFiles()
  useEffect(() => {
    dialog.current!.showModal()
    refresh().catch(() => {})
  }, [])

  const found = search([...fixedItems, ...fileItems(folder, listing)], text)
  const active = Math.min(wanted, found.length - 1)
  const close = (): void => {
    // Closing gives the keyboard back to where it was, which a command may need.
    dialog.current!.close()
    usePalette.setState({ isOpen: false })
  }
  const choose = (index: number): void => {
    close()
    found[index].item.run()
  }
  const onKeyDown = (event: KeyboardEvent): void => {
    const by = { ArrowDown: 1, ArrowUp: -1 }[event.key]
    if ((by === undefined && event.key !== 'Enter') || event.nativeEvent.isComposing || found.length === 0) return
    event.preventDefault()
    if (by === undefined) choose(active)
    else setWanted((active + by + found.length) % found.length)
  }

  return (
    <dialog
      ref={dialog}
      className="palette"
      aria-label="Commands"
      onCancel={close}
      onClick={({ target, currentTarget }) => target === currentTarget && close()}
    >
      <input
        role="combobox"
        aria-label="Command"
        aria-expanded
        aria-controls={id}
        aria-activedescendant={`${id}${active}`}
        placeholder="A command, a file, or # for a heading"
        spellCheck={false}
        value={text}
        onChange={({ target }) => {
          setText(target.value)
          setWanted(0)
        }}
        onKeyDown={onKeyDown}
      />
      <ul id={id} role="listbox" tabIndex={-1}>
        {found.map(({ item, face }, index) => (
          <li
            key={index}
            ref={index === active ? reveal : undefined}
            id={`${id}${index}`}
            role="option"
            aria-selected={index === active}
            onPointerMove={() => setWanted(index)}
            onClick={() => choose(index)}
          >
            <span>{face}</span>
            {item.keys && <kbd>{item.keys}</kbd>}
          </li>
        ))}
      </ul>
      {found.length === 0 && <p role="status">Nothing has this name.</p>}
    </dialog>
  )
}

/** Finds a command, a heading or a file by a few letters of its name. It is also the list of keys. */
export function Palette(): ReactNode {
  return usePalette(({ isOpen }) => isOpen) && <OpenPalette />
}
