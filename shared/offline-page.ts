// What the kernel's side puts in a page that needs no server, for the viewer in it to read.

/** The id of the element that holds the content, as JSON. */
export const CONTENT_ID = 'content'

export interface OfflineContent {
  /** `text` is an `.ipynb` file. */
  readonly notebook: { readonly name: string; readonly text: string }
  /** `bytes` is a `.tape` file in base64. */
  readonly tape: { readonly bytes: string }
}
