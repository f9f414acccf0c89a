// The passes that one line takes for one set of sources: which of them to examine, and how suspicions fare over them.
import type { PassSizes } from '../pass-sizes.ts'
import type { Case, Sighting } from './case.ts'
import { chainOf } from './chain.ts'
import type { Suspicion } from './diagnosis.ts'
import { Divergence } from './divergence.ts'
import { exploding } from './exploding.ts'
import type { Pass } from './pass.ts'
import { symmetricUnits } from './symmetric-units.ts'
import { vanishing } from './vanishing.ts'
import { ZeroGradients } from './zero-gradient.ts'

/** The first passes are all examined. Then the gap doubles, up to a limit. */
const FIRST_EXAMINED = 3
const MAX_GAP = 2048
/** Passes that are examined out of turn: this many, and one more for every so many passes. */
const EXTRA = { atFirst: 12, every: 128 }
/** Only this many of them go to passes whose ops differ from the last one's, as they do for sequences of any length. */
const MAX_RESHAPES = 4
/** A gradient whose sum of squares moves by these factors has collapsed, or has come back. */
const COLLAPSE = 1e-8
const REVIVAL = 100
/** A suspicion that comes up in mid-run must be seen so often, and must outlast any earlier spell by this factor. */
const SIGHTINGS = 3
const OUTLASTING = 3
const RECENT_LOSSES = 8

interface Standing {
  readonly suspicion: Suspicion
  readonly sighting: Sighting
  /** As last seen, which is the one to judge by. */
  latest: Suspicion
  sightings: number
}

function keyOf({ kind, site }: Suspicion): string {
  return `${kind} ${site}`
}

export class Loop {
  passes: number = 0
  /** The number of the latest pass in which everything was finite. */
  lastFinite: number = 0
  wrongPasses: number = 0
  private firstLoss: number = NaN
  private readonly recentLosses: Float64Array = new Float64Array(RECENT_LOSSES).fill(Infinity)
  private due: number = 1
  private extras: number = 0
  private reshapes: number = 0
  private examined: { length: number; squares: number[] } | undefined
  private firstExamined: number = 0
  private standing: Map<string, Standing> = new Map()
  /** The most passes for which each suspicion has stood before it cleared. */
  private readonly spells: Map<string, number> = new Map()
  private readonly zeroGradients: ZeroGradients = new ZeroGradients()
  private readonly divergence: Divergence = new Divergence()
  private divergedAt: Sighting | undefined

  /** Counts a pass. This is all that most passes cost. */
  note({ loss, isWrong }: PassSizes): void {
    this.passes++
    this.wrongPasses += Number(isWrong)
    if (isWrong) return
    if (this.lastFinite === 0) this.firstLoss = loss
    this.lastFinite = this.passes
    this.recentLosses[this.passes % RECENT_LOSSES] = loss
  }

  noteTraining(
    { loss, gradients, isWrong }: PassSizes,
    elements: number,
    look: () => Pass,
    sighting: () => Sighting,
  ): void {
    let [squares, gradientSum] = [0, 0]
    for (const it of gradients) {
      squares += it?.sumOfSquares ?? 0
      gradientSum += it?.sum ?? 0
    }
    const gradient = Math.sqrt(squares / Math.max(1, elements))
    const point = { pass: this.passes, loss: isWrong ? NaN : loss, gradient, gradientSum }
    if (this.divergence.note(point, look)) this.divergedAt = sighting()
  }

  /** Whether to examine the latest pass, which left `length` entries in the journal. */
  wantsExamining({ gradients }: PassSizes, length: number): boolean {
    const { passes, examined, standing } = this
    let hasRevived = false
    let isNews = examined === undefined || (length !== examined.length && this.reshapes++ < MAX_RESHAPES)
    if (gradients.length === examined?.squares.length) {
      for (let at = 0; at < gradients.length; at++) {
        const [now, then] = [gradients[at]?.sumOfSquares ?? 0, examined.squares[at]]
        isNews ||= now < COLLAPSE * then
        hasRevived ||= standing.size > 0 && now > REVIVAL * then
      }
    }
    if (passes >= this.due) this.due = passes < FIRST_EXAMINED ? passes + 1 : passes + Math.min(passes, MAX_GAP)
    else if (!isNews && !hasRevived && !this.hasUnconfirmed()) return false
    else if (this.extras < EXTRA.atFirst + passes / EXTRA.every) this.extras++
    else {
      // What cannot be looked at again gets the benefit of the doubt.
      if (hasRevived) this.replaceStanding(new Map())
      return false
    }
    this.examined = { length, squares: gradients.map((gradient) => gradient?.sumOfSquares ?? 0) }
    return true
  }

  examine(pass: Pass, sighting: Sighting): void {
    this.firstExamined ||= this.passes
    const chain = chainOf(pass)
    const suspicions = [
      ...symmetricUnits(pass),
      ...(chain ? [...exploding(pass, chain, false), ...vanishing(pass, chain)] : []),
      ...this.zeroGradients.examine(pass),
    ]
    const next = new Map<string, Standing>()
    for (const suspicion of suspicions) {
      const standing = this.standing.get(keyOf(suspicion)) ?? { suspicion, sighting, latest: suspicion, sightings: 0 }
      standing.latest = suspicion
      standing.sightings++
      next.set(keyOf(suspicion), standing)
    }
    // The update that follows an explosion hides it, by killing or saturating the units.
    for (const [key, standing] of this.standing) {
      const isLasting = standing.suspicion.kind === 'exploding' && standing.sighting.pass === this.firstExamined
      if (isLasting && !next.has(key) && !this.isTrained()) next.set(key, standing)
    }
    this.replaceStanding(next)
  }

  /** The first pass with a NaN or Inf may have overflowed by growing. */
  examineOverflow(pass: Pass, sighting: Sighting): void {
    const chain = chainOf(pass)
    for (const suspicion of chain ? exploding(pass, chain, true) : []) {
      const standing = { suspicion, sighting, latest: suspicion, sightings: SIGHTINGS }
      if (!this.standing.has(keyOf(suspicion))) this.standing.set(keyOf(suspicion), standing)
    }
  }

  /** The recordings that its suspicions rest on. */
  get recordings(): number[] {
    const sightings = [...this.standing.values()].map(({ sighting }) => sighting)
    return [...sightings, ...(this.divergedAt ? [this.divergedAt] : [])].map(({ recording }) => recording)
  }

  cases(): Case[] {
    const diverged = this.divergence.diagnosis
    const loss = Math.min(...this.recentLosses)
    const remaining = 1 - (this.firstLoss - loss) / Math.abs(this.firstLoss)
    const endedBadly = diverged !== undefined || this.lastFinite < this.passes
    const held = [...this.standing].flatMap(([key, { suspicion, sighting, latest, sightings }]) => {
      const isFromStart = sighting.pass <= Math.max(1, this.firstExamined)
      const spell = this.passes - sighting.pass + 1
      const isConfirmed = sightings >= SIGHTINGS && spell > OUTLASTING * (this.spells.get(key) ?? 0)
      const isFatal = endedBadly && suspicion.kind === 'exploding'
      const course = { isFromStart, sightings, loss, remaining: Number.isNaN(remaining) ? 1 : remaining, endedBadly }
      const holds = (isFromStart || isConfirmed || isFatal) && latest.holds(course)
      return holds ? [{ diagnosis: suspicion, sighting, isProvisional: !endedBadly }] : []
    })
    // The rise began before it was plain enough to be seen.
    const { divergedAt } = this
    const earlier = divergedAt ? divergedAt.pass - this.divergence.onset : 0
    const runaway = diverged && divergedAt && { ...divergedAt, order: divergedAt.order - earlier + 0.5 }
    const all: (Case & { sighting: Sighting })[] = runaway
      ? [...held, { diagnosis: diverged, sighting: runaway }]
      : held
    // Whatever comes with or after an explosion, or at the far end of a vanishing gradient, is its effect.
    const root = all
      .filter(({ diagnosis }) => diagnosis.kind === 'exploding')
      .sort((a, b) => a.sighting.order - b.sighting.order)
      .at(0)
    const faded = all.find(({ diagnosis }) => diagnosis.kind === 'vanishing')?.diagnosis.sources ?? []
    return all.filter((it) => {
      const { kind, sources } = it.diagnosis
      if (kind === 'symmetric-units' || it === root) return true
      if (root !== undefined && it.sighting.order >= root.sighting.order) return false
      return kind !== 'zero-gradient' || !sources.every((source) => faded.includes(source))
    })
  }

  private isTrained(): boolean {
    return Math.min(...this.recentLosses) < Math.min(1, this.firstLoss / 2)
  }

  private hasUnconfirmed(): boolean {
    if (this.standing.size === 0) return false
    for (const { sightings, suspicion } of this.standing.values()) {
      if (sightings < SIGHTINGS && suspicion.kind !== 'exploding') return true
    }
    return false
  }

  private replaceStanding(next: Map<string, Standing>): void {
    for (const [key, { sighting }] of this.standing) {
      if (!next.has(key)) this.spells.set(key, Math.max(this.spells.get(key) ?? 0, this.passes - sighting.pass))
    }
    this.standing = next
  }
}
