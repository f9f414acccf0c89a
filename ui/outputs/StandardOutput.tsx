import { type ReactNode, useMemo } from 'react'
import { clipText, type RichOutput } from '../../shared/notebook/outputs.ts'
import { Markdown, SafeHtml, sanitize } from './Markdown.tsx'
import { svgUrl } from './stored-images.ts'
import { TerminalText } from './TerminalText.tsx'

const IMAGE_TYPES = ['image/png', 'image/jpeg', 'image/gif', 'image/webp', 'image/bmp']

/** A figure for a dense screen says how wide it is meant to be. */
function widthOf(metadata: RichOutput['metadata'], mime: string): number | undefined {
  const { width } = Object(metadata[mime] ?? metadata) as { width?: unknown }
  return typeof width === 'number' && width > 0 ? width : undefined
}

/** HTML that was all script has nothing left to show. */
function isBlank(html: string): boolean {
  return !html.includes('<img') && html.replace(/<[^>]*>/g, '').trim() === ''
}

/** An output in one of the forms that every Jupyter viewer knows. */
export function StandardOutput({ output: { data, metadata } }: { output: RichOutput }): ReactNode {
  const textOf = (mime: string): string | undefined => (typeof data[mime] === 'string' ? data[mime] : undefined)
  const [text, svg] = ['text/plain', 'image/svg+xml'].map(textOf)
  const html = data['text/html']
  const safe = useMemo(() => (typeof html === 'string' ? sanitize(html, undefined) : undefined), [html])

  const image = IMAGE_TYPES.find(textOf)
  const src = image ? `data:${image};base64,${textOf(image)}` : svg && svgUrl(svg)
  if (src) return <img alt={text ?? ''} src={src} width={widthOf(metadata, image ?? 'image/svg+xml')} />
  if (safe && !isBlank(safe)) return <SafeHtml html={safe} />
  const markdown = textOf('text/markdown') ?? textOf('text/latex')
  if (markdown) return <Markdown source={markdown} />
  if ('application/json' in data)
    return <TerminalText text={clipText(JSON.stringify(data['application/json'], null, 2))} />
  return <TerminalText text={clipText(text ?? `[Not shown: ${Object.keys(data).join(', ')}]`)} />
}
