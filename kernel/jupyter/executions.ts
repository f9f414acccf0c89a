import { readFileSync } from 'node:fs'
import { isAbsolute, relative } from 'node:path'
import { z } from 'zod'
import { type FindingCode, findingsText } from '../../shared/findings/text.ts'
import { type ErrorOutput, isRich, noticeOutput } from '../../shared/notebook/outputs.ts'
import type { Channels } from './channels.ts'
import type { Evaluator, Outcome, OutputSink } from './evaluator.ts'
import { inlineTape } from './inline-tape.ts'
import type { Request } from './wire.ts'

const executeSchema = z.object({
  code: z.string(),
  silent: z.boolean().default(false),
  store_history: z.boolean().default(true),
  user_expressions: z.record(z.string(), z.string()).nullish(),
})

function errorReply({ ename, evalue, traceback }: ErrorOutput): { status: 'error' } {
  return Object.assign({ status: 'error' as const }, { ename, evalue, traceback })
}

/** Serves `execute_request`: it runs the code, and publishes its outputs, its tape and its findings. */
export class Executions {
  count: number = 0
  private readonly channels: Channels
  private readonly evaluator: Evaluator
  /** Each cell's text, because a finding may blame a function from an earlier cell. */
  private readonly sources: Map<string, FindingCode> = new Map()

  constructor(channels: Channels, evaluator: Evaluator) {
    this.channels = channels
    this.evaluator = evaluator
  }

  async execute({ header, metadata, content }: Request): Promise<{ status: 'ok' | 'error' }> {
    const { code, silent, store_history, user_expressions } = executeSchema.parse(content)
    const isCounted = store_history && !silent
    const count = isCounted ? ++this.count : this.count
    const publish = (type: string, message: object): void => {
      if (!silent) this.channels.publish(type, message, header)
    }
    // JupyterLab says which cell it is, so running that again replaces its recordings.
    const source = !isCounted ? 'input' : typeof metadata.cellId === 'string' ? metadata.cellId : `in-${count}`
    const label = isCounted ? `In[${count}]` : 'input'
    this.sources.set(source, { label, text: code })

    let failure = noticeOutput('Error', 'The cell failed.')
    const sink: OutputSink = {
      output(output, display_id) {
        const { output_type, ...fields } = output
        if (output.output_type === 'error') failure = output
        publish(output_type, isRich(output) ? { ...fields, transient: display_id ? { display_id } : {} } : fields)
      },
      update: (display_id, data) => publish('update_display_data', { data, metadata: {}, transient: { display_id } }),
    }
    publish('execute_input', { code, execution_count: count })
    const outcome = await this.evaluator.execute({ source, label, code, executionCount: count }, sink)
    if (!silent) this.showRecording(outcome, sink)
    if (!outcome.ok) return Object.assign(errorReply(failure), { execution_count: count })

    const values: [string, object][] = []
    for (const [name, expression] of Object.entries(user_expressions ?? {})) {
      values.push([name, await this.valueOf(expression)])
    }
    const reply = { execution_count: count, payload: [], user_expressions: Object.fromEntries(values) }
    return { status: 'ok', ...reply }
  }

  private async valueOf(code: string): Promise<object> {
    let value: object = { status: 'ok', data: { 'text/plain': 'undefined' }, metadata: {} }
    const sink: OutputSink = {
      output(output) {
        if (output.output_type === 'execute_result') value = { status: 'ok', data: output.data, metadata: {} }
        if (output.output_type === 'error') value = errorReply(output)
      },
      update() {},
    }
    await this.evaluator.execute({ source: 'expression', label: 'expression', code, executionCount: this.count }, sink)
    return value
  }

  private showRecording({ recorded, tape }: Outcome, sink: OutputSink): void {
    const text = findingsText(recorded?.findings ?? [], { codeOf: (source) => this.codeOf(source), hasColor: true })
    if (text !== '') sink.output({ output_type: 'stream', name: 'stderr', text })
    const data = recorded && tape && inlineTape(recorded, tape)
    if (data) sink.output({ output_type: 'display_data', data, metadata: {} })
  }

  private codeOf(source: string): FindingCode | undefined {
    if (this.sources.has(source) || !isAbsolute(source)) return this.sources.get(source)
    try {
      return { label: relative('.', source), text: readFileSync(source, 'utf8') }
    } catch {
      return undefined
    }
  }
}
