/** Text as it must be written in HTML or SVG, in an element or in a quoted attribute. XML has no control characters. */
export function escapeMarkup(text: string): string {
  return text.replace(/[&<>"']/g, (mark) => `&#${mark.charCodeAt(0)};`).replace(/(?![\t\n])\p{Cc}/gu, '')
}
