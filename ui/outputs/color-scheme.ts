import { useSyncExternalStore } from 'react'

function subscribe(changed: () => void): () => void {
  const query = matchMedia('(prefers-color-scheme: dark)')
  const observer = new MutationObserver(changed)
  query.addEventListener('change', changed)
  observer.observe(document.documentElement, { attributeFilter: ['data-theme'] })
  return () => {
    query.removeEventListener('change', changed)
    observer.disconnect()
  }
}

/** A design token's present value, for a canvas, which cannot use `var()`. */
export function token(name: string): string {
  return getComputedStyle(document.documentElement).getPropertyValue(name).trim()
}

/** Changes when the theme does, so that a canvas can draw itself again. */
export function useColorScheme(): string {
  return useSyncExternalStore(subscribe, () => token('color-scheme'))
}
