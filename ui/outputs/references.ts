// Makes the links and images of sanitised HTML work: those to headings, and those to files beside the notebook.
import { decodeReference, isLocalReference, type LocalFiles } from './local-files.ts'

/** Jupyter and GitHub spell a heading's anchor differently, but with the same letters and digits. */
function anchorOf(text: string): string {
  return text.toLowerCase().replace(/[^\p{L}\p{N}]/gu, '')
}

function goToHeading(fragment: string): void {
  const wanted = anchorOf(decodeReference(fragment))
  const headings = [...document.querySelectorAll('.markdown :is(h1, h2, h3, h4, h5, h6)')]
  headings.find(({ textContent }) => anchorOf(textContent) === wanted)?.scrollIntoView({ block: 'start' })
}

async function loadImage(note: HTMLElement, files: LocalFiles): Promise<void> {
  const { image: reference = '', alt, width } = note.dataset
  try {
    const image = Object.assign(new Image(), { src: await files.image(reference), alt })
    if (width) image.setAttribute('width', width)
    note.replaceWith(image)
  } catch (error) {
    note.title = (error as Error).message
  }
}

export function connectReferences(root: HTMLElement, files: LocalFiles | undefined): void {
  for (const link of root.querySelectorAll<HTMLAnchorElement>('a[href]:not([data-connected])')) {
    const address = link.getAttribute('href')!
    link.dataset.connected = ''
    if (files && isLocalReference(address)) link.href = files.link(address)
    if (!address.startsWith('#')) continue
    link.addEventListener('click', (event) => {
      event.preventDefault()
      goToHeading(address)
    })
  }
  if (files) for (const note of root.querySelectorAll<HTMLElement>('[data-image]')) void loadImage(note, files)
}
