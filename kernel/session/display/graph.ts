import { shortNameOf } from '../../../shared/dtype.ts'
import { briefNumber } from '../../../shared/notebook/displays.ts'
import { type GraphDisplay, type GraphNode, MAX_GRAPH_NODES } from '../../../shared/notebook/graph-display.ts'
import { isAllFinite, rmsOf, type Summary } from '../../../shared/recording/summary.ts'
import { formatShape } from '../../../shared/shape.ts'
import type { Ancestry } from '../../debugger/ancestry.ts'
import { gradientKey, isConstant, lastGradients } from '../../debugger/differentiate.ts'
import { summarize } from '../../debugger/elements.ts'
import { provenanceOf } from '../../debugger/provenance.ts'
import { inputOf } from '../../runtime/op.ts'
import type { Tensor } from '../../runtime/tensor.ts'

const MAX_OPERANDS = 24

function brief(summary: Summary, role: 'value' | 'gradient'): string {
  const { size, first, min, max, nans, infinities } = summary
  if (size <= 1) return size === 0 ? 'empty' : briefNumber(first)
  if (!isAllFinite(summary)) return nans > 0 ? `NaN ×${nans}` : `Inf ×${infinities}`
  const short = (value: number): string => briefNumber(Number(value.toPrecision(3)))
  if (role === 'gradient') return `rms ${short(rmsOf(summary))}`
  return min === max ? `all ${briefNumber(min)}` : `${short(min)} … ${short(max)}`
}

/** The part of a tensor's history that is nearest to it, with the gradients of its last `backward`. */
export function describeGraph(target: Tensor, { calls, makers, lost }: Ancestry): GraphDisplay {
  const operandsOf = ({ id }: Tensor): Tensor[] => {
    const call = makers.get(id)
    return call?.inputs.filter((_, position) => !inputOf(call, position).host) ?? []
  }
  const chosen = new Map([[target.id, target]])
  for (const tensor of chosen.values()) {
    for (const operand of operandsOf(tensor).slice(0, MAX_OPERANDS)) {
      if (chosen.size < MAX_GRAPH_NODES && !isConstant(operand)) chosen.set(operand.id, operand)
    }
  }
  const tensors = [...chosen.values()].sort((a, b) => a.id - b.id)
  const places = new Map(tensors.map(({ id }, place) => [id, place]))
  const gradients = lastGradients.get(target)
  let unnamed = 0
  const nodes = tensors.map((tensor): GraphNode => {
    const [summary, gradient] = [summarize(tensor), gradients?.get(gradientKey(tensor))]
    const all = operandsOf(tensor)
    const operands = all
      .slice(0, MAX_OPERANDS)
      .map((it) => places.get(it.id) ?? (isConstant(it) ? brief(summarize(it), 'value') : '…'))
    const isLost = lost.has(tensor.id)
    return {
      name: provenanceOf(tensor)?.name ?? `t${++unnamed}`,
      maker: makers.get(tensor.id)?.op.name ?? (tensor.owner ? 'Variable' : isLost ? 'Earlier' : 'Data'),
      operands: all.length > operands.length ? [...operands, '…'] : operands,
      type: shortNameOf(tensor.dtype) + formatShape(tensor.dims),
      value: brief(summary, 'value'),
      ...(gradient && { gradient: brief(gradient, 'gradient') }),
      isFinite: isAllFinite(summary),
      isLost,
    }
  })
  return { nodes, omitted: calls.filter(({ outputs }) => !outputs.some(({ id }) => places.has(id))).length }
}
