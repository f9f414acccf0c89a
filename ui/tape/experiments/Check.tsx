import { type ReactElement, type ReactNode, useEffect, useState } from 'react'
import type { RuleCheck, RuleTally, ValueCheck, Verdict } from '../../../shared/recording/experiments.ts'
import { NONE } from '../../../shared/recording/format.ts'
import type { History } from '../../../shared/recording/history.ts'
import { sizeOf } from '../../../shared/shape.ts'
import { formatCount, formatNumber } from '../format.ts'
import { IndexInputs } from '../inspector/IndexInputs.tsx'
import { targetName } from '../inspector/tex.ts'
import { shortNameOf, ValueLink } from '../inspector/ValueLink.tsx'
import { pickElement, usePickedElement } from '../state/picked.ts'
import { ask, reasonOf } from '../state/source.ts'
import { select, type Shown } from '../state/store.ts'
import { Awaited, Conclusion, OpLink, Table } from './parts.tsx'
import { subjectOf, useExperiment } from './store.ts'
import { positionOf, subscriptOf } from './text.ts'

const DIGITS = 7
const MAX_NAMED_OPS = 3
const COLUMNS = ['rules, in float64', 'finite differences']

const VERDICTS: Readonly<Record<Verdict, string>> = {
  agrees: 'agree',
  disagrees: 'disagree',
  kink: 'at a kink',
  'non-finite': 'not finite',
  unchecked: 'not checked',
}

function isFault({ verdict }: { verdict: Verdict }): boolean {
  return verdict === 'disagrees' || verdict === 'non-finite'
}

function Row({ history, check }: { history: History; check: ValueCheck | RuleCheck }): ReactElement {
  const isRule = 'input' in check
  const value = history.originalOf(isRule ? check.input : check.value)
  const name = `${isRule ? 'to ' : '∂'}${shortNameOf(history, value)}${subscriptOf(history, value, check.element)}`
  const isNull = !isRule && check.recorded === undefined
  return (
    <tr>
      <th>
        <ValueLink history={history} value={value} label={name} />
      </th>
      <td className="is-gradient">{isNull ? 'null' : formatNumber(check.analytic, DIGITS)}</td>
      <td>{Number.isNaN(check.numeric) ? 'no slope' : formatNumber(check.numeric, DIGITS)}</td>
      <td className={isFault(check) ? 'is-bad' : check.verdict === 'agrees' ? 'is-good' : 'is-muted'}>
        {VERDICTS[check.verdict]}
      </td>
    </tr>
  )
}

/** Completes "The rule of X …". */
function describeFault(history: History, { verdict, input, element, analytic, numeric }: RuleCheck): string {
  const to = `${shortNameOf(history, history.originalOf(input))}${subscriptOf(history, input, element)}`
  const slope = Number.isNaN(numeric) ? 'the op has no slope' : `finite differences give ${formatNumber(numeric, 5)}`
  return `${verdict === 'disagrees' ? 'disagrees: it ' : ''}sends ${formatNumber(analytic, 5)} to ${to}, where ${slope}.`
}

function RuleFault({ history, check, lead }: { history: History; check: RuleCheck; lead: string }): ReactElement {
  return (
    <Conclusion tone="bad">
      {lead} <OpLink history={history} value={check.value} /> {describeFault(history, check)}
    </Conclusion>
  )
}

function Untaped({ history, check }: { history: History; check: ValueCheck }): ReactElement {
  return (
    <Conclusion tone="doubtful">
      No rule is wrong, but {shortNameOf(history, check.value)} also reaches {targetName(history)} through{' '}
      <OpLink history={history} value={check.untapedAt!} />, where no gradient comes back.
    </Conclusion>
  )
}

function concludeOn(history: History, gradient: ValueCheck, rules: readonly RuleCheck[]): ReactNode {
  const fault = [gradient.culprit, ...rules].find((check) => check !== undefined && isFault(check))
  if (fault !== undefined) return <RuleFault history={history} check={fault} lead="The rule of" />
  if (gradient.untapedAt !== undefined) return <Untaped history={history} check={gradient} />
  if (isFault(gradient)) return <Conclusion tone="bad">They differ, though no one rule was found at fault.</Conclusion>
  const unchecked = [gradient.culprit, ...rules].find((check) => check?.verdict === 'unchecked')
  if (unchecked !== undefined) {
    return (
      <Conclusion tone="doubtful">
        <OpLink history={history} value={unchecked.value} /> cannot be checked. {unchecked.reason}
      </Conclusion>
    )
  }
  if (gradient.verdict === 'unchecked') return <Conclusion tone="doubtful">This element is not finite.</Conclusion>
  if (gradient.verdict === 'kink') {
    return <Conclusion tone="doubtful">There is no one slope here: this element lies on a kink or a pole.</Conclusion>
  }
  if (gradient.recorded === undefined) {
    return <Conclusion tone="good">No gradient arrived here, and no recorded op gives it a slope.</Conclusion>
  }
  return <Conclusion tone="good">The gradient agrees with finite differences.</Conclusion>
}

function OneValue({ shown, value }: { shown: Shown; value: number }): ReactElement {
  const { history } = shown
  const shape = history.shapeOf(value)
  const index = usePickedElement(shape)
  const element = positionOf(index, shape)
  const result = useExperiment(shown, { type: 'check-value', ...subjectOf(shown), value, element })
  return (
    <>
      <div className="experiment-form">
        <span>
          ∂{targetName(history)}/∂{shortNameOf(history, value)}
          {sizeOf(shape) > 1 && ' at'}
        </span>
        {sizeOf(shape) > 1 && <IndexInputs shape={shape} element={index} onPick={pickElement} />}
        <button className="tape-link is-last" onClick={() => select(NONE)}>
          Check the whole tape
        </button>
      </div>
      <Awaited result={result}>
        {({ gradient, rules }) => (
          <>
            {concludeOn(history, gradient, rules)}
            <Table columns={COLUMNS}>
              <Row history={history} check={gradient} />
              {rules.length > 0 && (
                <tr className="experiment-subheading">
                  <th colSpan={4}>What {history.makerOf(value)} sends on</th>
                </tr>
              )}
              {rules.map((check) => (
                <Row key={check.input} history={history} check={check} />
              ))}
            </Table>
          </>
        )}
      </Awaited>
    </>
  )
}

/** The check of a pass's rules so far. It goes on slice by slice for as long as it is on display. */
function useTally(shown: Shown): RuleTally | string | undefined {
  const [tally, setTally] = useState<RuleTally | string>()
  const { source } = shown
  const { recording, pass } = subjectOf(shown)
  useEffect(() => {
    let isWanted = true
    const check = async (): Promise<void> => {
      let whole: RuleTally = { steps: 1, next: 0, remarks: [] }
      while (isWanted && !isFinished(whole)) {
        const slice = (await ask(source, { type: 'check-rules', recording, pass, from: whole.next })).tally
        whole = { ...slice, remarks: [...whole.remarks, ...slice.remarks] }
        if (isWanted) setTally(whole)
      }
    }
    check().catch((error: unknown) => isWanted && setTally(reasonOf(error)))
    return () => void (isWanted = false)
  }, [source, recording, pass])
  return tally
}

function isFinished({ steps, next, remarks }: RuleTally): boolean {
  return next >= steps || remarks.some(({ verdict }) => verdict === 'disagrees')
}

function OpLinks({ history, checks }: { history: History; checks: readonly RuleCheck[] }): ReactNode {
  const places = new Map(checks.map(({ value }) => [`${history.makerOf(value)} ${history.siteOf(value)?.line}`, value]))
  const values = [...places.values()]
  return values.slice(0, MAX_NAMED_OPS).map((value, at) => (
    <span key={value}>
      {at > 0 && ', '}
      <OpLink history={history} value={value} />
      {at === MAX_NAMED_OPS - 1 && values.length > MAX_NAMED_OPS && ' and others'}
    </span>
  ))
}

function Rules({ history, tally }: { history: History; tally: RuleTally }): ReactElement {
  const { steps, next, remarks } = tally
  if (!isFinished(tally))
    return (
      <p className="experiment-busy">
        Checking rule {next + 1} of {steps}…
      </p>
    )
  const having = (verdict: Verdict): RuleCheck[] => remarks.filter((check) => check.verdict === verdict)
  const [faults, kinks, unchecked] = [remarks.filter(isFault), having('kink'), having('unchecked')]
  const wrong = having('disagrees')[0]
  const skipped = new Set(unchecked.map(({ value }) => value)).size
  return (
    <>
      {faults.length > 0 && faults[0] !== wrong && <RuleFault history={history} check={faults[0]} lead="The rule of" />}
      {wrong && (
        <RuleFault history={history} check={wrong} lead={`At backward step ${next} of ${steps}, the rule of`} />
      )}
      {faults.length === 0 && (
        <Conclusion tone={skipped > 0 || steps === 0 ? 'doubtful' : 'good'}>
          {steps === 0 && 'No rule ran in this pass.'}
          {steps > 0 &&
            skipped === 0 &&
            `Every rule agrees with finite differences, in ${formatCount(steps, 'backward step')}.`}
          {skipped > 0 &&
            `No rule disagrees, but ${skipped} of ${formatCount(steps, 'backward step')} could not be checked.`}
        </Conclusion>
      )}
      {kinks.length > 0 && (
        <p>
          Elements that lie on a kink were left out at <OpLinks history={history} checks={kinks} />.
        </p>
      )}
      {unchecked.length > 0 && faults.length === 0 && (
        <p>
          Not checked: <OpLinks history={history} checks={unchecked} />. {unchecked[0].reason}
        </p>
      )}
    </>
  )
}

function Sources({ shown, blamesRule }: { shown: Shown; blamesRule: boolean }): ReactElement {
  const { history } = shown
  const result = useExperiment(shown, { type: 'check-sources', ...subjectOf(shown) })
  const count = new Set(history.pass?.sources).size
  return (
    <Awaited result={result}>
      {({ gradients }) => {
        const untaped = gradients.find(({ untapedAt }) => untapedAt !== undefined)
        return (
          <>
            {untaped && !blamesRule && <Untaped history={history} check={untaped} />}
            <Table columns={COLUMNS}>
              {gradients.map((check) => (
                <Row key={check.value} history={history} check={check} />
              ))}
            </Table>
            {gradients.length < count && (
              <p>
                These are {gradients.length} of {count} sources. Select another to check it.
              </p>
            )}
          </>
        )
      }}
    </Awaited>
  )
}

function WholeTape({ shown }: { shown: Shown }): ReactElement {
  return (
    <Awaited result={useTally(shown)}>
      {(tally) => (
        <>
          <Rules history={shown.history} tally={tally} />
          {isFinished(tally) && <Sources shown={shown} blamesRule={tally.remarks.some(isFault)} />}
        </>
      )}
    </Awaited>
  )
}

/** Finite differences in float64, for the selected value or else for the whole tape. */
export function Check({ shown, value }: { shown: Shown; value: number }): ReactElement {
  const { info, history } = shown
  if (history.pass === undefined) return <p>There is no backward pass to check. “Differentiate from here” makes one.</p>
  if (value !== NONE) return <OneValue shown={shown} value={value} />
  return <WholeTape key={`${info.id} ${history.passIndex}`} shown={shown} />
}
