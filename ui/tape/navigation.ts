// The ways from the notebook into the panel: a cell, one of its lines, or a tensor in its output.
import { NONE, Phase } from '../../shared/recording/format.ts'
import type { History } from '../../shared/recording/history.ts'
import { current } from './state/connection.ts'
import { choosePass, goToMoment, select, useTape } from './state/store.ts'

/** Whether a node descends from a tensor of an earlier recording. Variables do not count: a history ends at them. */
export function reachesEarlier({ graph, recording: { values } }: History, value: number): boolean {
  const isAncestor = new Uint8Array(graph.values.length)
  isAncestor[graph.nodeOf[value]] = 1
  const { from, to } = graph.edges
  for (let edge = from.length - 1; edge >= 0; edge--) isAncestor[from[edge]] |= isAncestor[to[edge]]
  const isOpenEnd = (it: number): boolean =>
    values.isEarlier[it] === 1 && values.variable[it] === NONE && values.producer[it] === NONE
  return graph.values.some((it, node) => isAncestor[node] && isOpenEnd(it))
}

/** Shows a tensor with all that it was computed from. A recording with gradients is worth more, and stays as it is. */
export function showTensor(tensor: number): void {
  void goToHistory(tensor)
}

async function goToHistory(tensor: number): Promise<void> {
  const isSelected = (): boolean => {
    const { shown, selected } = useTape.getState()
    return shown?.history.recording.values.tensor[selected] === tensor
  }
  const history = useTape.getState().shown?.history
  const target = history?.pass?.targets.find((value) => history.recording.values.tensor[value] === tensor)
  if (target !== undefined) return select(target)
  if (!isSelected()) await current.connection?.goTo({ type: 'locate', tensor })
  const { shown, selected } = useTape.getState()
  if (shown === undefined || !isSelected() || shown.history.pass !== undefined) return
  if (reachesEarlier(shown.history, selected)) await current.connection?.goTo({ type: 'lineage', tensor })
}

/** Opens a tensor in the Tensor tab, if the recording that made it is kept. */
export async function inspectTensor(tensor: number): Promise<void> {
  await current.connection?.goTo({ type: 'locate', tensor })
  const { shown, selected } = useTape.getState()
  if (shown?.history.recording.values.tensor[selected] === tensor) useTape.setState({ tab: 'Tensor' })
}

/** Selects the output of the op at which code is paused. In a backward pass, the timeline is at that op's step. */
export async function showValue(recording: number, value: number, direction: 'forward' | 'backward'): Promise<void> {
  if (useTape.getState().tab === 'Gradient flow') useTape.setState({ tab: 'Graph' })
  if (!(await current.connection?.show(recording, value)) || direction === 'forward') return
  const { history } = useTape.getState().shown!
  const { values, steps } = history.recording
  const op = values.producer[value]
  const pass = steps.pass[steps.op.lastIndexOf(op)] as number | undefined
  if (pass !== undefined && pass !== history.passIndex) choosePass(pass)
  if (useTape.getState().shown!.history.momentOps.at(-1) === op) goToMoment(Infinity)
}

/** Goes back to following the latest recording, unless the user picked one. */
export function followLatest(): void {
  if (useTape.getState().hold === 'looking') current.connection?.follow()
}

function latestRunOf(source: string): number {
  return Math.max(NONE, ...useTape.getState().runs.flatMap((run) => (run.source === source ? [run.id] : [])))
}

/** Whether the recording on display draws ops of the source's latest run, as a history across cells does. */
function isOnDisplay(source: string): boolean {
  const { shown } = useTape.getState()
  if (shown === undefined || shown.run < latestRunOf(source)) return false
  const { ops, sites } = shown.history.recording
  return (
    shown.run === latestRunOf(source) || shown.history.momentOps.some((op) => sites[ops.site[op]]?.source === source)
  )
}

/** Shows the latest recording of a cell or file, unless its ops are on display already. */
export function showSource(source: string): void {
  if (!isOnDisplay(source)) current.connection?.showSource(source)
}

/** Selects the last value that a line made, unless the selection is on that line already. */
function selectMadeAt(source: string, line: number): void {
  const { shown, selected } = useTape.getState()
  if (shown === undefined) return
  const isOnLine = (value: number): boolean => {
    const site = shown.history.siteOf(value)
    return site?.source === source && site.line === line
  }
  if (selected !== NONE && isOnLine(selected)) return
  const { ops, values } = shown.history.recording
  const value = shown.history.graph.values.findLast(
    (it) => isOnLine(it) && ops.phase[values.producer[it]] !== Phase.Tangent,
  )
  if (value !== undefined) select(value)
}

let stopWaiting: (() => void) | undefined

/** Selects what a line of a cell made, in the cell's latest recording. */
export function selectLine(source: string, line: number): void {
  stopWaiting?.()
  if (isOnDisplay(source)) return selectMadeAt(source, line)
  const run = latestRunOf(source)
  stopWaiting = useTape.subscribe(({ shown }, before) => {
    if (shown?.history === before.shown?.history) return
    stopWaiting?.()
    if (shown?.run === run) selectMadeAt(source, line)
  })
  current.connection?.showSource(source)
}
