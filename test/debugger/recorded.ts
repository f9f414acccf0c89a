// A recorder attached for the length of one test, with what a viewer would learn from it.
import { onTestFinished } from 'vitest'
import { FlightRecorder, type FlightRecorderOptions } from '../../kernel/debugger/index.ts'
import { sites } from '../../kernel/debugger/sites.ts'
import { NONE } from '../../shared/recording/format.ts'
import { History } from '../../shared/recording/history.ts'
import { TapeLog } from '../../shared/recording/log.ts'
import type { ResponseTo, TapeRequest } from '../../shared/recording/messages.ts'

export const MB = 2 ** 20

export function attachRecorder(budgetBytes?: number, options: Partial<FlightRecorderOptions> = {}) {
  const log = new TapeLog()
  const recorder = new FlightRecorder({ emit: (event) => log.apply(event), budgetBytes, ...options })
  recorder.attach()
  onTestFinished(() => recorder.detach())
  let source = ''

  function ask<Request extends TapeRequest>(request: Request) {
    const response = recorder.answer(request)
    if (response.type === 'unavailable') throw new Error(response.message)
    return response as ResponseTo<Request>
  }

  function open(id: number = log.runs().at(-1)!.recordings.at(-1)!.id) {
    const history = new History(ask({ type: 'open', recording: id }).recording)
    const { graph, recording } = history
    const summary = (value: number) => ask({ type: 'summaries', recording: id, values: [value] }).summaries[0]
    const named = (name: string) => graph.values.find((value) => history.nameOf(value) === name) ?? NONE
    const nodeName = (node: number) => history.nameOf(graph.values[node])
    return {
      history,
      recording,
      summary,
      named,
      nodes: Array.from(graph.values, (value) => history.nameOf(value)),
      edges: Array.from(graph.edges.from, (from, edge) => {
        return `${nodeName(from)} ${['->', '=>', '~>'][graph.edges.kind[edge]]} ${nodeName(graph.edges.to[edge])}`
      }),
      /** The raw names of the ops of one phase. */
      ops: (phase: number) =>
        [...recording.ops.type.keys()]
          .filter((op) => recording.ops.phase[op] === phase)
          .map((op) => history.typeOfOp(op).name),
      gradient: (name: string, time?: number) => summary(history.gradientOf(named(name), time).value).first,
    }
  }

  return {
    recorder,
    log,
    ask,
    open,
    name: <Value>(name: string, value: Value) => recorder.name(value, name),
    atLine: (line: number) => void (sites.current = sites.register({ source, line, column: 1 })),
    lastRun: () => log.runs().at(-1)!,
    cell: <Result>(id: string, body: () => Result): Result => {
      source = id
      sites.current = NONE
      recorder.beginRun({ source, label: id })
      try {
        return body()
      } finally {
        recorder.endRun()
      }
    },
  }
}
