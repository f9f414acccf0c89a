// Turns the cases of a run into its findings: one for each root cause, in order, placed in the code and in a recording.
import type { Finding, FindingKind } from '../../../shared/findings/finding.ts'
import { NONE } from '../../../shared/recording/format.ts'
import { placeOf } from '../lineage.ts'
import type { Run } from '../run.ts'
import type { Segment } from '../segment.ts'
import { sites } from '../sites.ts'
import type { Case } from './case.ts'
import type { Diagnosis } from './diagnosis.ts'
import type { Examiner } from './examiner.ts'
import { isSilenced } from './silencing.ts'
import { onLine, uncapitalized } from './wording.ts'

/** Detectors that need no backward pass. Each looks at a whole run, when it ends and now and then before. */
const RUN_DETECTORS: readonly ((run: Run) => Diagnosis[])[] = [(run) => run.copies.diagnoses()]

const MAX_FINDINGS = 50
const RUN_DETECTOR_INTERVAL_MS = 5000
/** While a run goes on, what may yet clear is held back for this many passes. */
const PROBATION_PASSES = 20
/** Within one pass, causes come before what they may lead to. */
const PRECEDENCE: readonly FindingKind[] = [
  'disconnected',
  'suspicious-broadcast',
  'probabilities-as-logits',
  'symmetric-units',
  'exploding',
  'non-finite-forward',
  'non-finite-backward',
  'wrong-custom-gradient',
  'vanishing',
  'zero-gradient',
  'device-copies',
]

/** What a recorder knows beyond one run. */
export interface Surroundings {
  segments(): Segment[]
  textOf(source: string): string | undefined
}

function earliestFirst(a: Case, b: Case): number {
  const [first, second] = [a, b].map(({ sighting }) => sighting?.order ?? Number.MAX_SAFE_INTEGER)
  return first - second || PRECEDENCE.indexOf(a.diagnosis.kind) - PRECEDENCE.indexOf(b.diagnosis.kind)
}

function placed({ diagnosis, sighting }: Case, segments: readonly Segment[]): Pick<Finding, 'at' | 'gap'> {
  const { tensor, element, gap, isBackward } = diagnosis
  const direction = isBackward ? 'backward' : 'forward'
  const segment = segments.find(({ id }) => id === sighting?.recording)
  const rowOf = (id: number | undefined): number =>
    id === undefined ? NONE : (segment?.index().values.find(id) ?? NONE)
  const elsewhere = tensor !== undefined && gap === undefined && rowOf(tensor) === NONE && placeOf(segments, tensor)
  if (elsewhere) return { at: { recording: elsewhere.segment.id, value: elsewhere.value, element, direction } }
  const value = [tensor, gap?.to, gap?.source, sighting?.target].map(rowOf).find((row) => row !== NONE)
  if (value === undefined || sighting === undefined) return {}
  return {
    at: { recording: sighting.recording, value, element, pass: sighting.row, direction },
    gap: gap && { source: rowOf(gap.source), target: rowOf(sighting.target), from: rowOf(gap.from), to: rowOf(gap.to) },
  }
}

/** Keeps the findings of one run up to date. */
export class FindingList {
  private readonly run: Run
  private readonly examiner: Examiner
  /** Placing takes an index of the recording, so it is done once. */
  private readonly places: Map<string, Pick<Finding, 'at' | 'gap'>> = new Map()
  private ofRun: Case[] = []
  private detectedAt: number = performance.now()
  private passes: number = 0

  constructor(run: Run, examiner: Examiner) {
    this.run = run
    this.examiner = examiner
  }

  /** Sets `run.findings`, and tells whether they changed. With `isFinal`, nothing more is expected of the run. */
  update(surroundings: Surroundings, isFinal: boolean): boolean {
    const { run, examiner } = this
    const isDue = isFinal || performance.now() - this.detectedAt >= RUN_DETECTOR_INTERVAL_MS
    if (!isDue && examiner.passes === this.passes) return false
    this.passes = examiner.passes
    if (isDue) {
      this.ofRun = RUN_DETECTORS.flatMap((detect) => detect(run)).map((diagnosis) => ({ diagnosis }))
      this.detectedAt = performance.now()
    }
    const isRipe = ({ isProvisional, sighting }: Case): boolean =>
      isFinal || !isProvisional || examiner.passes - sighting!.order >= PROBATION_PASSES
    const cases = [...examiner.cases(), ...this.ofRun].filter(isRipe).sort(earliestFirst)
    if (cases.length === 0 && run.findings === undefined) return false
    const findings = new Map<string, Finding>()
    let explosion: Diagnosis | undefined
    for (const it of cases) {
      if (findings.size >= MAX_FINDINGS) break
      const finding = this.findingOf(it, explosion)
      if (it.diagnosis.kind === 'exploding') explosion ??= it.diagnosis
      const key = `${finding.kind} ${finding.cause} ${finding.line} ${finding.source}`
      if (isSilenced(finding, surroundings.textOf(finding.source) ?? '')) continue
      const same = findings.get(key)
      if (same !== undefined)
        findings.set(key, { ...same, sources: [...new Set([...same.sources, ...finding.sources])] })
      else findings.set(key, { ...finding, ...this.placeOf(it, surroundings) })
    }
    const before = JSON.stringify(run.findings)
    run.findings = findings.size > 0 ? [...findings.values()] : undefined
    return JSON.stringify(run.findings) !== before
  }

  private findingOf({ diagnosis, sighting }: Case, explosion: Diagnosis | undefined): Finding {
    const { kind, cause, op, site, sources } = diagnosis
    const step = this.run.history.steps > 0 || (sighting?.step ?? 0) > 1 ? sighting?.step : undefined
    const isNonFinite = kind === 'non-finite-forward' || kind === 'non-finite-backward'
    const isTimed = step !== undefined && (isNonFinite || (step > 1 && kind !== 'exploding'))
    const message = isTimed
      ? `${isNonFinite ? `At step ${step}` : `From step ${step} on`}, ${uncapitalized(diagnosis.message)}`
      : diagnosis.message
    const hint =
      isNonFinite && explosion !== undefined
        ? `This most likely follows from the exploding gradient${onLine(explosion.site, site)}, so fix that first. ${diagnosis.hint}`
        : diagnosis.hint
    const place = sites.get(site) ??
      sites.get(sighting?.site ?? NONE) ?? { source: this.run.source, line: 1, column: 1 }
    return { kind, cause, op, ...place, sources, message, hint, step }
  }

  private placeOf(it: Case, surroundings: Surroundings): Pick<Finding, 'at' | 'gap'> {
    const key = `${it.diagnosis.kind} ${it.diagnosis.tensor} ${it.sighting?.order}`
    const place = this.places.get(key) ?? placed(it, surroundings.segments())
    if (it.sighting !== undefined) this.places.set(key, place)
    return place
  }
}
