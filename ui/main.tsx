import './connection/no-eval.ts'
import './theme.css'
import { createRoot } from 'react-dom/client'
import { App } from './app/App.tsx'
import { connect } from './connection/socket.ts'

connect()
createRoot(document.getElementById('root')!).render(<App />)
