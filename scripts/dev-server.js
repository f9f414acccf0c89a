// The server that dev.js starts, and replaces when its code changes.
import { once } from 'node:events'

const [{ path, options }] = await once(process, 'message')
const { serve } = await import(new URL('../dist/kernel/cli/serve.js', import.meta.url).href)
const server = await serve(path, options)

process.send?.(Number(new URL(server.url).port))
process.on('message', (command) => (command === 'reload' ? server.reloadPages() : process.exit(0)))
process.on('disconnect', () => process.exit(0))
