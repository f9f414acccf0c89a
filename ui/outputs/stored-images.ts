// Images that a notebook holds, as data URLs. In an image, an SVG's scripts never run and it loads nothing.
import { decodeReference } from './local-files.ts'

const SVG_NAMESPACE = 'http://www.w3.org/2000/svg'

/** An SVG that was written for a page may leave out the namespace, which an image needs. */
export function svgUrl(svg: string): string {
  const whole = svg.includes(SVG_NAMESPACE) ? svg : svg.replace(/<svg\b/, `<svg xmlns="${SVG_NAMESPACE}"`)
  // Half of a surrogate pair cannot be encoded.
  return `data:image/svg+xml,${encodeURIComponent(whole.replace(/\p{Surrogate}/gu, '\uFFFD'))}`
}

/** nbformat keeps a cell's pasted images by name, each as base64 by MIME type. Some tools store an SVG as its text. */
export function attachmentUrl(attachments: unknown, reference: string): string | undefined {
  const named = Object.entries(Object(attachments) as Record<string, object | null>)
  const bundle = named.find(([name]) => reference === name || decodeReference(reference) === name)?.[1]
  const image = Object.entries(bundle ?? {}).find(([mime]) => mime.startsWith('image/'))
  if (image === undefined) return undefined
  const content = [image[1]].flat().join('')
  return content.includes('<svg') ? svgUrl(content) : `data:${image[0]};base64,${content}`
}

/** Turns the drawings and attachments in some HTML into images. The result is yet to be sanitised. */
export function withStoredImages(html: string, attachments: unknown): string {
  if (!/<svg\b|attachment:/i.test(html)) return html
  // A template's content is inert: nothing in it runs or loads.
  const template = Object.assign(document.createElement('template'), { innerHTML: html })
  const { content } = template
  for (const image of content.querySelectorAll('img[src^="attachment:"]')) {
    const url = attachmentUrl(attachments, image.getAttribute('src')!.slice('attachment:'.length))
    if (url !== undefined) image.setAttribute('src', url)
  }
  for (const drawing of content.querySelectorAll('svg:not(svg svg)')) {
    const image = content.ownerDocument.createElement('img')
    Object.assign(image, { src: svgUrl(new XMLSerializer().serializeToString(drawing)), alt: 'A drawing' })
    // One that only defines symbols for others would be an empty box.
    const isHidden = drawing.querySelector(':scope > :not(defs, symbol, style)') === null
    drawing.replaceWith(isHidden ? '' : image)
  }
  return template.innerHTML
}
