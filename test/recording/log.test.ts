import { expect, test } from 'vitest'
import { MAX_RUNS, TapeLog } from '../../shared/recording/log.ts'
import { type TapeEvent, tapeRequestSchema } from '../../shared/recording/messages.ts'

function run(id: number, dropped = 0): TapeEvent {
  return {
    type: 'run',
    run: { id, source: 'a', label: 'a', isRunning: false, recordings: [], dropped, budgetBytes: 1 },
  }
}

function snapshotAfter(events: TapeEvent[]) {
  const log = new TapeLog()
  for (const event of events) log.apply(event)
  return log.snapshot()
}

test('a snapshot has the latest state of each run that is still known', () => {
  const events: TapeEvent[] = [run(9), { type: 'reset' }, run(1), run(2), run(3), run(1, 5), { type: 'forget', run: 2 }]
  expect(snapshotAfter(events)).toEqual([{ type: 'reset' }, run(3), run(1, 5)])
})

test('the log is bounded', () => {
  const snapshot = snapshotAfter(Array.from({ length: 3 * MAX_RUNS }, (_, id) => run(id)))
  expect(snapshot).toHaveLength(MAX_RUNS + 1)
  expect(snapshot.at(-1)).toEqual(run(3 * MAX_RUNS - 1))
})

test('a request cannot ask for an unbounded answer or an impossible index', () => {
  const window = { type: 'window', recording: 1, value: 0, start: [0], rows: 1, columns: 8 }
  expect(tapeRequestSchema.safeParse(window).success).toBe(true)
  for (const change of [{ columns: 1e6 }, { start: [-1] }, { value: 0.5 }, { rows: 0 }, { recording: NaN }]) {
    expect(tapeRequestSchema.safeParse({ ...window, ...change }).success).toBe(false)
  }
})
