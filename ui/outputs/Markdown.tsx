import DOMPurify from 'dompurify'
import MarkdownIt from 'markdown-it'
import { type ReactNode, use, useEffect, useMemo, useRef } from 'react'
import { isLocalReference, LocalFilesContext } from './local-files.ts'
import './markdown.css'
import { readMaths, typesetMaths } from './maths.ts'
import { connectReferences } from './references.ts'
import { withStoredImages } from './stored-images.ts'

const renderer = new MarkdownIt({ html: true, linkify: true }).use(readMaths)

/** A notebook's HTML may not style, cover or imitate the page around it, nor load anything. */
const SANITIZER_OPTIONS = {
  USE_PROFILES: { html: true },
  FORBID_TAGS: ['style', 'form', 'input', 'button', 'select', 'textarea', 'dialog', 'audio', 'video', 'source', 'area'],
  FORBID_ATTR: ['style', 'class', 'id', 'name', 'srcset', 'background', 'popover', 'role', 'tabindex'],
  ALLOW_DATA_ATTR: false,
  ADD_ATTR: ['data-maths'],
  RETURN_DOM: true as const,
}

export function sanitize(html: string, attachments: unknown): string {
  const body = DOMPurify.sanitize(withStoredImages(html, attachments), SANITIZER_OPTIONS) as HTMLElement
  for (const link of body.querySelectorAll('a')) Object.assign(link, { target: '_blank', rel: 'noopener noreferrer' })
  for (const image of body.querySelectorAll('img')) {
    const address = image.getAttribute('src') ?? ''
    if (address.startsWith('data:image/')) continue
    const note = body.ownerDocument.createElement('span')
    note.textContent = `[image not loaded: ${image.alt || address}]`
    const { alt } = image
    if (isLocalReference(address))
      Object.assign(note.dataset, { image: address, alt, width: image.getAttribute('width') ?? '' })
    image.replaceWith(note)
  }
  typesetMaths(body)
  return body.innerHTML
}

/** As HTML that is safe to show. */
export function renderMarkdown(source: string): string {
  return sanitize(renderer.render(source), undefined)
}

export function headingsOf(source: string): string[] {
  return renderer
    .parse(source, {})
    .flatMap((token, at, tokens) => (token.type === 'heading_open' ? tokens[at + 1].content : []))
}

/** `html` comes from `sanitize`. */
export function SafeHtml({ html }: { html: string }): ReactNode {
  const element = useRef<HTMLDivElement>(null)
  const files = use(LocalFilesContext)
  const content = useMemo(() => ({ __html: html }), [html])
  useEffect(() => connectReferences(element.current!, files), [content, files])
  return <div ref={element} className="markdown" dangerouslySetInnerHTML={content} />
}

export function Markdown({ source, attachments }: { source: string; attachments?: unknown }): ReactNode {
  const html = useMemo(() => sanitize(renderer.render(source), attachments), [source, attachments])
  return <SafeHtml html={html} />
}
