// The page that `tapescope export` writes.
import '../connection/no-eval.ts'
import '../theme.css'
import { createRoot } from 'react-dom/client'
import { parseNotebook } from '../../shared/notebook/ipynb.ts'
import { pageContent } from './content.ts'
import { ExportedNotebook } from './ExportedNotebook.tsx'

const { name, text } = pageContent<'notebook'>()
createRoot(document.getElementById('root')!).render(<ExportedNotebook name={name} notebook={parseNotebook(text)} />)
