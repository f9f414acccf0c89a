import './connection/no-eval.ts'
import './theme.css'
import { createRoot } from 'react-dom/client'
import { App } from './app/App.tsx'
import { connect } from './connection/socket.ts'
import { SavedTape } from './saved/SavedTape.tsx'

const tape = new URLSearchParams(location.search).get('tape')
if (tape === null) connect()
createRoot(document.getElementById('root')!).render(tape === null ? <App /> : <SavedTape name={tape} />)
