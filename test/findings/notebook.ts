// A session in this process, which runs programs as cells and gives their findings.
import type { Finding } from '../../shared/findings/finding.ts'
import { setSeed } from '../../kernel/api/index.ts'
import { Session } from '../../kernel/session/session.ts'
import type { RunInfo } from '../../shared/recording/messages.ts'

const announced: RunInfo[] = []
let error: string | undefined
let runs = 0

export const session = new Session({
  folder: process.cwd(),
  emit(event) {
    if (event.type === 'tape' && event.event.type === 'run') announced.push(event.event.run)
    if (event.type === 'output' && event.output.output_type === 'error') error = event.output.evalue
  },
})

// A detector that throws is reported as a warning, which must fail the test.
process.on('warning', (warning) => (error = warning.message))

export async function runCell(code: string, source: string = `cell-${runs}`, seed: number = 1) {
  announced.length = 0
  error = undefined
  setSeed(seed)
  const { log } = console
  console.log = () => {}
  await session.execute({ run: ++runs, source, label: source, code, executionCount: runs })
  console.log = log
  await new Promise(setImmediate)
  const listings = announced.filter((it) => it.source === source)
  const findings: readonly Finding[] = listings.at(-1)?.findings ?? []
  return { findings, error: error as string | undefined, run: listings.at(-1)!, listings }
}

export const brief = ({ kind, cause, line }: Finding) => `${kind}${cause ? ` ${cause}` : ''} at line ${line}`
