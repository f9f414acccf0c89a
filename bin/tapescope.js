#!/usr/bin/env node
import { existsSync } from 'node:fs'

const entry = new URL('../dist/kernel/cli/main.js', import.meta.url)
// A published package comes with dist/. A checkout that was never built does not.
if (!existsSync(entry)) (await import('../scripts/setup.js')).setUp()

/** @type {{ main: (args: string[]) => Promise<void> }} */
const { main } = await import(entry.href)
await main(process.argv.slice(2))
