#!/usr/bin/env node
import { pathToFileURL } from 'node:url'
import { builtFile } from '../entry/built.js'

function findCommand() {
  try {
    return pathToFileURL(builtFile('kernel/cli/main.js')).href
  } catch (error) {
    console.error(error instanceof Error ? error.message : error)
    process.exit(1)
  }
}

/** @type {{ main: (args: string[]) => Promise<void> }} */
const { main } = await import(findCommand())
await main(process.argv.slice(2))
