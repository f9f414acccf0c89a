import type { SelectedNode } from '../../shared/breakpoints/messages.ts'
import { NONE } from '../../shared/recording/format.ts'
import { useTape } from './state/store.ts'

/** The selected node as the panel shows it: in a replay, with the gradient that has arrived so far. */
export function selectedNode(): SelectedNode | undefined {
  const { shown, selected, time } = useTape.getState()
  if (shown === undefined || shown.source.isFile || selected === NONE) return undefined
  const { history } = shown
  const { id, values, contributions } = history.recording
  const op = values.producer[selected]
  const inputs = op === NONE ? [] : [...history.inputsOf(op).entries()].filter(([, input]) => input !== NONE)
  const hasStep = op !== NONE && history.momentOfStep(history.stepOf[op]) <= time
  const gradient = history.gradientOf(selected, time).value
  return {
    recording: id,
    op: history.makerOf(selected),
    inputs: inputs.map(([, input]) => input),
    output: selected,
    outputs: op === NONE ? [selected] : [...history.outputsOf(op)],
    gradient: gradient === NONE ? null : gradient,
    inputGradients: inputs.map(([position]) => {
      const sent = hasStep ? history.contributionOf(op, position) : NONE
      return sent === NONE ? null : contributions.value[sent]
    }),
  }
}
