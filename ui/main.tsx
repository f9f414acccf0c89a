import './connection/no-eval.ts'
import './theme.css'
import type { ReactNode } from 'react'
import { createRoot } from 'react-dom/client'
import { App } from './app/App.tsx'
import { connect } from './connection/socket.ts'
import { OpeningPage } from './files/OpeningPage.tsx'
import { TextPage } from './files/TextPage.tsx'
import { SavedTape } from './saved/SavedTape.tsx'

function startPage(query: URLSearchParams): ReactNode {
  if (query.has('tape')) return <SavedTape name={query.get('tape')!} />
  if (query.has('text')) return <TextPage path={query.get('text')!} />
  if (query.has('open')) return <OpeningPage path={query.get('open')!} />
  connect()
  return <App />
}

createRoot(document.getElementById('root')!).render(startPage(new URLSearchParams(location.search)))
