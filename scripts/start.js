// `npm start`: builds what is stale, then is the `tapescope` command.
import { setUp } from './setup.js'

setUp()
// npm runs scripts in the package's folder, but paths on the command line are relative to the user's.
process.chdir(process.env.INIT_CWD ?? '.')
await import('../bin/tapescope.js')
