import type { ReactElement } from 'react'
import { type AccuracyLoss, REPLAY_DTYPES } from '../../../shared/recording/experiments.ts'
import type { History } from '../../../shared/recording/history.ts'
import { formatNumber } from '../format.ts'
import { shortNameOf } from '../inspector/ValueLink.tsx'
import type { Shown } from '../state/store.ts'
import { Awaited, Caveats, Conclusion, DifferenceRows, OpLink, Table } from './parts.tsx'
import { subjectOf, useExperiment, useExperiments } from './store.ts'
import { formatRelative } from './text.ts'

/** Results that are off by less than this are of use, whatever happened on the way. */
const HARMLESS_ERROR = 0.05

function describeHarm({ kind, count, size, error, errorBefore, example: { exact, got } }: AccuracyLoss): string {
  const instance = `${formatNumber(exact)} becomes ${formatNumber(got)}`
  const where = size === 1 ? '' : ` in ${count.toLocaleString('en-US')} of ${size.toLocaleString('en-US')} elements`
  if (kind === 'underflow') return `underflows${where}: ${instance}.`
  if (kind === 'non-finite') return `${Number.isNaN(got) ? 'gives NaN' : 'overflows'}${where}: ${instance}.`
  const growth = errorBefore === 0 ? 'is' : `grows from ${formatRelative(errorBefore)} to`
  return `loses accuracy: ${instance}, and the error ${growth} ${formatRelative(error)}.`
}

function Loss({ history, loss }: { history: History; loss: AccuracyLoss }): ReactElement {
  const { stage, value, input } = loss
  return (
    <>
      {stage === 'rule' && `The gradient for ${shortNameOf(history, history.originalOf(input!))} from `}
      {stage === 'sum' && 'The sum of the gradients at '}
      <OpLink history={history} value={value} /> {describeHarm(loss)}
    </>
  )
}

/** Replays in another dtype, and names the ops at which that parts from float64. */
export function Precision({ shown }: { shown: Shown }): ReactElement {
  const { history } = shown
  const dtype = useExperiments((state) => state.dtype)
  const result = useExperiment(shown, { type: 'precision', ...subjectOf(shown), dtype })
  const narrow = dtype === 'float64' ? 'recorded' : dtype
  return (
    <>
      <div className="experiment-form" role="group" aria-label="Replay in">
        <span>Replay in</span>
        {REPLAY_DTYPES.map((choice) => (
          <button
            key={choice}
            className="button"
            aria-pressed={choice === dtype}
            onClick={() => useExperiments.setState({ dtype: choice })}
          >
            {choice}
          </button>
        ))}
      </div>
      <Awaited result={result}>
        {({ results, losses, worst, lossCount, caveats }) => {
          const error = results.reduce((most, it) => Math.max(most, it.isNoise ? 0 : it.difference.change), 0)
          const isHarmed = error > HARMLESS_ERROR
          const headline = isHarmed && worst !== undefined ? losses[worst] : undefined
          const others = losses.filter((loss) => loss !== headline)
          return (
            <>
              <Conclusion tone={isHarmed ? 'bad' : others.length > 0 ? 'doubtful' : 'good'}>
                {headline && <Loss history={history} loss={headline} />}
                {!headline &&
                  isHarmed &&
                  `Small roundings add up to an error of ${formatRelative(error)}. No one op is to blame.`}
                {!isHarmed &&
                  (error === 0
                    ? 'The results are those of float64.'
                    : `The results are within ${formatRelative(error)} of float64.`)}
              </Conclusion>
              <Table columns={['float64', narrow, 'error']}>
                {results.map(({ isNoise, ...row }) => (
                  <DifferenceRows
                    key={`${row.value} ${row.isGradient}`}
                    history={history}
                    {...row}
                    remark={isNoise ? 'truly 0' : undefined}
                  />
                ))}
              </Table>
              {others.length > 0 && (
                <ul className="experiment-losses" aria-label="Other losses">
                  {others.map((loss, at) => (
                    <li key={at}>
                      <Loss history={history} loss={loss} />
                    </li>
                  ))}
                  {lossCount > losses.length && <li>And {lossCount - losses.length} lesser ones.</li>}
                </ul>
              )}
              <Caveats caveats={caveats} />
            </>
          )
        }}
      </Awaited>
    </>
  )
}
