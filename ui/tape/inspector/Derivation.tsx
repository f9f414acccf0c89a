import type { ReactElement } from 'react'
import { NONE, Origin, Phase } from '../../../shared/recording/format.ts'
import type { History } from '../../../shared/recording/history.ts'
import { WhyHere } from '../devices/WhyHere.tsx'
import { ExperimentButtons } from '../experiments/Experiments.tsx'
import { ValueFindings } from '../findings/Findings.tsx'
import type { Shown } from '../state/store.ts'
import { BackwardStep } from './BackwardStep.tsx'
import { FanOut } from './FanOut.tsx'
import { ForwardStep } from './ForwardStep.tsx'
import { Leads } from './Leads.tsx'
import { Notes } from './Notes.tsx'
import { targetName } from './tex.ts'
import { ValueLink } from './ValueLink.tsx'

const MAX_NAMED_INPUTS = 3
const MAX_ATTR_ITEMS = 12

/** As in `h = Tanh(z)`. */
function describeCall({ history }: Shown, value: number): string {
  const op = history.recording.values.producer[history.argumentOf(value)]
  if (op === NONE) return history.nameOf(value)
  const inputs = [...history.inputsOf(op)].filter((input) => input !== NONE)
  const names = inputs.slice(0, MAX_NAMED_INPUTS).map((input) => history.nameOf(input))
  const call = `${history.makerOf(value)}(${[...names, ...(inputs.length > names.length ? ['…'] : [])].join(', ')})`
  return history.nameOf(value) === history.makerOf(value) ? call : `${history.nameOf(value)} = ${call}`
}

function describeSettings({ recording }: History, op: number): string {
  const settings = Object.entries(recording.attrs[recording.ops.attrs[op]])
    .filter(([, attr]) => attr !== false)
    .map(([name, attr]) => {
      if (typeof attr !== 'object') return `${name} = ${attr}`
      return `${name} = [${attr.slice(0, MAX_ATTR_ITEMS).join(', ')}${attr.length > MAX_ATTR_ITEMS ? ', …' : ''}]`
    })
  const path = []
  for (let scope = recording.ops.scope[op]; scope !== NONE; scope = recording.scopes[scope].parent) {
    path.unshift(recording.scopes[scope].name)
  }
  return [...(path.length > 0 ? [`in ${path.join('/')}`] : []), ...settings].join(' · ')
}

function describeLeaf(history: History, value: number): string {
  const { origin, isEarlier } = history.recording.values
  if (origin[value] === Origin.Variable) return 'A variable, with the value that it had at this point.'
  if (origin[value] === Origin.Literal) return 'A number in the code.'
  return isEarlier[value] ? 'Made before this recording began.' : 'Made from JavaScript values.'
}

/** Where the selected value came from, and what the backward pass did there. */
export function Derivation(props: { shown: Shown; value: number; element: number[]; time: number }): ReactElement {
  const { shown, value, time } = props
  const { history } = shown
  const { values, ops, steps } = history.recording
  const made = history.argumentOf(value)
  const op = values.producer[made]
  const hasStep = op !== NONE && history.stepOf[op] !== NONE && history.momentOfStep(history.stepOf[op]) <= time
  const { status } = history.gradientOf(value, time)
  const isSum = op === NONE || history.arrivalsAt(value).length > 1
  const site = history.siteOf(value)
  const phaseTitle = op === NONE || ops.phase[op] === Phase.Forward ? 'Forward' : Object.keys(Phase)[ops.phase[op]]
  const title = hasStep ? 'Chain rule' : op === NONE ? history.makerOf(value) : phaseTitle
  const settings = op === NONE ? '' : describeSettings(history, op)
  return (
    <section className="inspector-derivation" aria-label="Derivation">
      <h3>
        {title}
        <span>
          {[describeCall(shown, value), site && `line ${site.line}`, history.deviceOf(value)]
            .filter(Boolean)
            .join(' · ')}
        </span>
      </h3>
      <ValueFindings history={history} value={value} />
      {op === NONE && <p>{describeLeaf(history, made)}</p>}
      {status === 'unconnected' && (
        <p className="is-bad">
          Its gradient is null: the tape has no differentiable path from it to {targetName(history)}.
        </p>
      )}
      <Notes shown={shown} value={value} />
      {op !== NONE && (hasStep ? <BackwardStep {...props} op={op} /> : <ForwardStep {...props} op={op} />)}
      {isSum && <FanOut {...props} />}
      {op !== NONE && ops.step[op] !== NONE && (
        <p>
          Part of the backward step at{' '}
          <ValueLink history={history} value={history.outputsOf(steps.op[ops.step[op]])[0]} />.
        </p>
      )}
      <Leads shown={shown} value={value} time={time} />
      {settings !== '' && <p>{settings}</p>}
      {op !== NONE && <WhyHere recording={history.recording} op={op} />}
      <ExperimentButtons shown={shown} />
    </section>
  )
}
