// Which findings belong where: to a cell, a line, a recording or a node.
import { useMemo } from 'react'
import { type Finding, type FindingGap, titleOf } from '../../../shared/findings/finding.ts'
import { bridged, lightGap } from '../../../shared/findings/gap.ts'
import { NONE } from '../../../shared/recording/format.ts'
import { History } from '../../../shared/recording/history.ts'
import type { Lighting } from '../../../shared/recording/lighting.ts'
import type { RunInfo } from '../../../shared/recording/messages.ts'
import { selectLine } from '../navigation.ts'
import { current } from '../state/connection.ts'
import { pickElement } from '../state/picked.ts'
import { choosePass, useTape } from '../state/store.ts'

export type RunWithFindings = RunInfo & { readonly findings: readonly Finding[] }

/** What the editor's gutter shows on a line. */
export interface LineFinding {
  readonly label: string
  readonly show: () => void
}

const NO_FINDINGS: readonly Finding[] = []

/** Every console input is a source of its own, and only the last one's findings are news. */
function placeOf({ source }: RunInfo): string {
  return source.startsWith('console:') ? 'console:' : source
}

/** The latest run of each cell or file, if it has findings. The earliest comes first. */
function standing(runs: readonly RunInfo[]): RunWithFindings[] {
  const latest = new Map<string, RunInfo>()
  for (const run of runs) if (run.id > (latest.get(placeOf(run))?.id ?? -Infinity)) latest.set(placeOf(run), run)
  return [...latest.values()]
    .filter((run): run is RunWithFindings => Boolean(run.findings?.length))
    .sort((a, b) => a.id - b.id)
}

/** Runs are announced four times a second, and what shows their findings is drawn again only when those change. */
function useUnchanged<T>(select: (runs: readonly RunInfo[]) => T): T {
  const text = useTape(({ runs }) => JSON.stringify(select(runs)))
  return useMemo(() => JSON.parse(text) as T, [text])
}

export function useStandingRuns(): RunWithFindings[] {
  const runs = useTape((state) => state.runs)
  return useMemo(() => standing(runs), [runs])
}

/** Those of a cell's or file's latest run, wherever their lines are. */
export function useFindingsOf(source: string): readonly Finding[] {
  return useUnchanged((runs) => standing(runs).find((run) => run.source === source)?.findings ?? NO_FINDINGS)
}

/** Those that blame a line of a cell or file, as it was at its latest run. */
export function useLineFindings(source: string): ReadonlyMap<number, LineFinding> {
  const findings = useUnchanged((runs) => {
    const since = runs.reduce((most, run) => (run.source === source ? Math.max(most, run.id) : most), -Infinity)
    return standing(runs).flatMap((run) => (run.id >= since ? run.findings.filter((it) => it.source === source) : []))
  })
  return useMemo(() => {
    const labelOf = (line: number): string =>
      findings
        .flatMap((it) => (it.line === line ? [`${titleOf(it)}: ${it.message.replaceAll('`', '')}`] : []))
        .join('\n')
    return new Map(
      findings.toReversed().map((it) => [it.line, { label: labelOf(it.line), show: () => void showFinding(it) }]),
    )
  }, [findings])
}

function findingsIn(runs: readonly RunInfo[], recording: number): Finding[] {
  return runs.flatMap((run) => run.findings?.filter(({ at }) => at?.recording === recording) ?? [])
}

export function useFindingsIn({ recording }: History): Finding[] {
  return useUnchanged((runs) => findingsIn(runs, recording.id))
}

/** Whether a value is the one that a finding blames or, for a disconnected source, that source or an end of its cut. */
export function concerns({ at, gap }: Finding, { graph }: History, value: number): boolean {
  const isSame = (other: number | undefined): boolean =>
    other === value || (graph.nodeOf[value] >= 0 && graph.nodeOf[other ?? NONE] === graph.nodeOf[value])
  return value !== NONE && [at?.value, gap?.source, gap?.to].some(isSame)
}

/** The path that a disconnected source would have had, while a value that its finding concerns is selected. */
export function useGapLighting(history: History): Lighting | undefined {
  const findings = useFindingsIn(history)
  const finding = useTape(({ selected, time }) =>
    time === Infinity ? findings.find((it) => it.gap !== undefined && concerns(it, history, selected)) : undefined,
  )
  return useMemo(() => finding && lightGap(history.graph, finding as Finding & { gap: FindingGap }), [history, finding])
}

// Findings may come after their recording, so the edges across their gaps are added to whatever is on display.
useTape.subscribe(({ shown, runs }, before) => {
  if (shown === undefined || (shown.history.graph === before.shown?.history.graph && runs === before.runs)) return
  const { recording, passIndex, graph } = shown.history
  const wider = bridged(
    graph,
    findingsIn(runs, recording.id).flatMap(({ gap }) => gap ?? []),
  )
  if (wider !== graph) useTape.setState({ shown: { ...shown, history: new History(recording, passIndex, wider) } })
})

export function isKept({ at }: Finding, runs: readonly RunInfo[]): boolean {
  return runs.some(({ recordings }) => recordings.some(({ id }) => id === at?.recording))
}

/** Goes to a finding's step and op or, if its recording is not kept, to its line's latest value. */
export async function showFinding(finding: Finding): Promise<void> {
  const { at, source, line } = finding
  useTape.setState({ tab: 'Graph' })
  if (at === undefined || !isKept(finding, useTape.getState().runs)) return selectLine(source, line)
  if (!(await current.connection?.show(at.recording, at.value))) return
  const { history } = useTape.getState().shown!
  const pass = history.recording.passes[at.pass ?? NONE] as History['pass']
  if (pass?.within === NONE && at.pass !== history.passIndex) choosePass(at.pass!)
  if (at.element !== undefined) pickElement([...at.element])
  useTape.setState({ selected: at.value < history.graph.nodeOf.length ? history.originalOf(at.value) : NONE })
}
