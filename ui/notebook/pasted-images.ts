import type { Extension } from '@codemirror/state'
import { EditorView } from '@codemirror/view'
import { newCellId } from '../../shared/notebook/document.ts'
import { MAX_CLIENT_MESSAGE_BYTES } from '../../shared/protocol/client.ts'
import { editNotebook } from './store.ts'

/** As base64 it still fits in a message. */
const MAX_IMAGE_BYTES = MAX_CLIENT_MESSAGE_BYTES / 2

function attach(cell: string, view: EditorView, files: FileList | undefined): boolean {
  const image = [...(files ?? [])].find(({ type }) => /^image\/(png|jpeg|gif|webp)$/.test(type))
  if (image === undefined) return false
  if (image.size > MAX_IMAGE_BYTES) {
    alert(`An image in a cell may be ${MAX_IMAGE_BYTES / 2 ** 20} MiB at most. Make it smaller, then try again.`)
    return true
  }
  const name = `${newCellId()}.${image.type.slice('image/'.length)}`
  const reader = new FileReader()
  reader.addEventListener('load', () => {
    editNotebook({
      type: 'attach',
      cell,
      attachments: { [name]: { [image.type]: (reader.result as string).split(',')[1] } },
    })
    view.dispatch(view.state.replaceSelection(`![image](attachment:${name})`))
  })
  reader.readAsDataURL(image)
  return true
}

/** An image that is pasted or dropped into Markdown is stored with its cell, as Jupyter stores it. */
export function pastedImages(cell: string): Extension {
  return EditorView.domEventHandlers({
    // Office programs put a picture of copied text beside the text.
    paste: ({ clipboardData }, view) =>
      !clipboardData?.types.includes('text/plain') && attach(cell, view, clipboardData?.files),
    drop: ({ dataTransfer }, view) => attach(cell, view, dataTransfer?.files),
  })
}
