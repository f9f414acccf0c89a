// Hears of every backward pass of a run, and has a thinning sample of them examined.
import { NONE } from '../../../shared/recording/format.ts'
import { isHandle } from '../../runtime/handle.ts'
import type { GradientMismatch, GradientRequest } from '../../runtime/hooks.ts'
import type { Tensor } from '../../runtime/tensor.ts'
import type { Archive } from '../archive.ts'
import type { Fold } from '../folds.ts'
import type { Entry } from '../journal.ts'
import type { PassSizes } from '../pass-sizes.ts'
import type { Run } from '../run.ts'
import type { Segment } from '../segment.ts'
import type { Case, Sighting } from './case.ts'
import type { Diagnosis } from './diagnosis.ts'
import { Loop } from './loop.ts'
import { nonFiniteBackward } from './non-finite-backward.ts'
import { nonFiniteForward } from './non-finite-forward.ts'
import { explainNulls, NullGradients } from './null-gradients.ts'
import { componentToExamine, projectingOnto } from './one-component.ts'
import { Pass } from './pass.ts'
import { probabilitiesAsLogits } from './probabilities-as-logits.ts'
import { firstBad } from './spots.ts'
import { suspiciousBroadcasts } from './suspicious-broadcast.ts'
import { onLine, siteOf } from './wording.ts'
import { wrongCustomGradients } from './wrong-custom-gradient.ts'

/** A line that trains more models than this has the rest judged as one. */
const MAX_LOOPS_FOR_A_SITE = 64
/** A longer pass is examined only for a missing gradient or a NaN, which are certain faults. */
const MAX_EXAMINED_ENTRIES = 200_000
const MAX_CITED = 16

/** A backward pass that has just ended. */
export interface EndedPass {
  readonly request: GradientRequest
  readonly gradients: readonly (Tensor | null)[]
  readonly sizes: PassSizes
  readonly segment: Segment
  /** How many entries the segment had before it began. */
  readonly start: number
  /** Its row among the passes of that recording. */
  readonly row: number
  readonly site: number
  /** The step that it feeds, from 1. */
  readonly step: number
  /** Set if it is one of the passes of a traced step that ran natively. */
  readonly folded: { readonly fold: Fold; readonly index: number } | undefined
}

interface Line {
  readonly loops: Map<number, Loop>
  /** The latest, with the site that made its first source, its passes with that source, and its target's id. */
  latest: { loop: Loop; madeAt: number; passes: number; target: number } | undefined
}

export class Examiner {
  /** Changes whenever the cases may have. */
  passes: number = 0
  private readonly run: Run
  private readonly archive: Archive
  private readonly lines: Map<number, Line> = new Map()
  private readonly nulls: NullGradients = new NullGradients()
  private readonly certain: Map<string, Case & { isWithdrawn?: () => boolean }> = new Map()
  private hasNonFinite: boolean = false
  private hasFailed: boolean = false
  /** Kept until its recording ends, for the error or the check that may follow it. */
  private latest: EndedPass | undefined

  constructor(run: Run, archive: Archive) {
    this.run = run
    this.archive = archive
  }

  passEnded(ended: EndedPass): void {
    this.passes++
    this.latest = ended
    try {
      this.judge(ended)
    } catch (error) {
      this.warn(error)
    }
  }

  forgetLatest(): void {
    this.latest = undefined
  }

  /** The latest pass was that of a `tf.checkGradients`, which failed. */
  mismatched(mismatch: GradientMismatch): void {
    const { latest } = this
    if (latest === undefined) return
    this.passes++
    try {
      for (const diagnosis of wrongCustomGradients(this.layOut(latest), mismatch))
        this.add(diagnosis, this.sightingOf(latest, 1))
      this.keepEvidence()
    } catch (error) {
      this.warn(error)
    }
  }

  /** Why the latest pass gave null gradients, for an error that is thrown at this site. */
  explainNulls(site: number): string | undefined {
    if (this.latest === undefined) return undefined
    try {
      const texts = explainNulls(this.layOut(this.latest)).map(({ site: blamed, message, hint }) => {
        const place = onLine(blamed, site).trimStart().replace(/^on/, 'On')
        return `${place && `${place}: `}${message} ${hint}`
      })
      return texts.length > 0 ? texts.join('\n') : undefined
    } catch (error) {
      this.warn(error)
      return undefined
    }
  }

  cases(): Case[] {
    const certain = [...this.certain.values()].filter(({ isWithdrawn }) => !isWithdrawn?.())
    return [...this.nulls.cases(), ...certain, ...this.loops().flatMap((loop) => loop.cases())]
  }

  private judge(ended: EndedPass): void {
    const { request, gradients, sizes, segment, site } = ended
    if ([...request.targets, ...gradients].some(isUncomputed)) return
    const loop = this.loopOf(ended)
    loop.note(sizes)
    let pass: Pass | undefined
    const look = (): Pass => (pass ??= this.layOut(ended))
    const sighting = (): Sighting => this.sightingOf(ended, loop.passes)
    this.nulls.note(request, gradients, loop, site, look, sighting)
    // The seeds of a Jacobian are no loss, and `backward(t)` differentiates by data too.
    const isLoss = !request.isJacobian && request.tape.watchesVariables !== undefined
    if (isLoss) {
      let elements = 0
      for (const gradient of gradients) elements += gradient?.contents.length ?? 0
      loop.noteTraining(sizes, elements, look, sighting)
    }
    const entries = segment.entries - ended.start
    const isWhole = entries <= segment.journal.length && !segment.isTruncated
    const length = ended.folded?.fold.ops ?? entries
    if (sizes.isWrong) {
      if (Math.log2(loop.wrongPasses) % 1 === 0) this.traceNonFinite(look(), loop, sighting())
    } else if (
      isWhole &&
      length <= MAX_EXAMINED_ENTRIES &&
      this.hasSteps(ended) &&
      loop.wantsExamining(sizes, length)
    ) {
      if (!request.isJacobian) this.examineStructure(look(), sighting())
      if (isLoss) loop.examine(look(), sighting())
    }
    if (pass !== undefined) this.keepEvidence()
  }

  private hasSteps({ segment: { journal }, folded }: EndedPass): boolean {
    return folded !== undefined || journal.at(-2)?.kind === 'stepEnded'
  }

  private examineStructure(pass: Pass, sighting: Sighting): void {
    for (const diagnosis of [...suspiciousBroadcasts(pass), ...probabilitiesAsLogits(pass)])
      this.add(diagnosis, sighting)
  }

  private traceNonFinite(pass: Pass, loop: Loop, sighting: Sighting): void {
    const isAftermath = this.hasNonFinite
    if (isAftermath && pass.request.sources.some((source) => firstBad(pass, source) !== undefined)) return
    const start = pass.request.targets.map((target) => firstBad(pass, target)).find((spot) => spot !== undefined)
    const forward = start && nonFiniteForward(pass, start, isAftermath)
    if (forward !== undefined) this.add(forward, sighting)
    for (const diagnosis of start === undefined ? nonFiniteBackward(pass) : []) {
      this.add(
        diagnosis,
        sighting,
        diagnosis.isHalfOverflow ? hasRecovered.bind(undefined, loop, sighting.pass) : undefined,
      )
    }
    this.hasNonFinite = true
    if (loop.wrongPasses > 1) return
    loop.examineOverflow(pass, sighting)
    if (!pass.request.isJacobian) this.examineStructure(pass, sighting)
  }

  private add(diagnosis: Diagnosis, sighting: Sighting, isWithdrawn?: () => boolean): void {
    const key = `${diagnosis.kind} ${diagnosis.site}`
    if (!this.certain.has(key)) this.certain.set(key, { diagnosis, sighting, isWithdrawn })
  }

  /** One line may train several models in turn, and their first sources tell them apart. */
  private loopOf({ site, request: { sources, targets } }: EndedPass): Loop {
    let line = this.lines.get(site)
    if (line === undefined) this.lines.set(site, (line = { loops: new Map(), latest: undefined }))
    const { loops, latest } = line
    const [source, target] = [sources.at(0), targets.at(0)?.id ?? 0]
    const serial = source?.owner?.serial ?? NONE
    let loop = loops.get(serial)
    if (loop !== undefined && loop === latest?.loop) {
      latest.passes++
      latest.target = target
      return loop
    }
    const madeAt = source === undefined ? NONE : siteOf(source)
    if (loop === undefined) {
      // A loop that makes its variables anew at each step is still one loop.
      const isRenewed =
        latest?.passes === 1 && latest.madeAt === madeAt && source !== undefined && source.id > latest.target
      const isFull = loops.size >= MAX_LOOPS_FOR_A_SITE
      loop = latest !== undefined && (isRenewed || isFull) ? latest.loop : new Loop()
      if (loop !== latest?.loop) loops.set(serial, loop)
    }
    line.latest = { loop, madeAt, passes: 1, target }
    return loop
  }

  private loops(): Loop[] {
    return [...this.lines.values()].flatMap(({ loops }) => [...loops.values()])
  }

  private layOut({ request, gradients, sizes, segment, start, site, folded }: EndedPass): Pass {
    const { journal } = segment
    const first = journal.length - (segment.entries - start)
    // A lineage only repeats the entries of other recordings.
    const earlier = (): (readonly Entry[])[] =>
      this.archive.runs
        .flatMap((run) => (run.source === 'lineage' ? [] : run.segments))
        .filter((it) => it !== segment)
        .sort((a, b) => a.id - b.id)
        .map((it) => it.journal)
    if (folded !== undefined) {
      const whole = folded.fold.pass(folded.index, journal)
      return new Pass(whole.request, whole.gradients, { site, journal: whole.journal, start: whole.start, earlier })
    }
    const component = componentToExamine(journal, sizes.isWrong)
    const shown = component === undefined ? <T>(it: T): T => it : projectingOnto(component)
    return new Pass(shown(request), shown(gradients), {
      site,
      journal: shown(journal),
      start: first < 0 ? journal.length : first,
      earlier: () => shown(earlier()),
    })
  }

  private sightingOf({ request, segment, step, site, row }: EndedPass, pass: number): Sighting {
    return {
      order: this.passes,
      pass,
      step,
      site,
      recording: segment.id,
      row,
      target: request.targets.at(0)?.id ?? NONE,
    }
  }

  private keepEvidence(): void {
    const certain = [...this.certain.values()].map(({ sighting }) => sighting!.recording)
    const cited = new Set([...certain, ...this.nulls.recordings, ...this.loops().flatMap((loop) => loop.recordings)])
    this.run.cited = [...cited].slice(0, MAX_CITED)
  }

  /** A fault in a detector must not stop the program that it watches. */
  private warn(error: unknown): void {
    if (!this.hasFailed)
      process.emitWarning(`A gradient could not be examined for findings: ${String((error as Error).stack ?? error)}`)
    this.hasFailed = true
  }
}

/** An executor failed before it, or waits for a promise. Reading it would throw, and tell the program too early. */
function isUncomputed(tensor: Tensor | null): boolean {
  if (tensor === null || !isHandle(tensor.contents)) return false
  const { contents } = tensor
  return contents.components?.some(isUncomputed) ?? (contents.timing !== undefined && contents.peek() === undefined)
}

function hasRecovered(loop: Loop, since: number): boolean {
  return loop.lastFinite > since
}
