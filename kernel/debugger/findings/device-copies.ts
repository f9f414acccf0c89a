// Implicit copies between devices that one place in the code makes again and again.
import { shortDeviceName } from '../../../shared/device-name.ts'
import { Origin } from '../../../shared/recording/format.ts'
import { Reason } from '../../../shared/recording/placement.ts'
import type { OpCall } from '../../runtime/op.ts'
import { provenanceOf } from '../provenance.ts'
import type { Diagnosis } from './diagnosis.ts'
import { capitalized, mention, nameOf, number, onLine, siteOf } from './wording.ts'

/** Copies for fewer ops than this are no habit. */
const MIN_REPEATS = 5
const MAX_ROUTES = 1000

/** The copies that one place makes, from one device to another, of what one place made. It holds no tensor. */
interface Route {
  readonly site: number
  readonly madeAt: number
  readonly from: string
  readonly to: string
  /** Of the first tensor that was copied. */
  readonly mention: string
  readonly name: string | undefined
  readonly origin: Origin | undefined
  /** How many ops or assignments needed the copies. */
  repeats: number
  copies: number
  bytes: number
  /** The ids of the latest original and its copy. */
  original: number
  copy: number
  /** How many times the original was the one of the time before. */
  sameAgain: number
  /** Why the op that needed the copy ran where it did. It stays unknown for an assignment, which is no op. */
  reason: Reason | undefined
}

function formatSize(bytes: number): string {
  const power = Math.max(0, Math.min(3, Math.floor(Math.log2(bytes) / 10)))
  return `${number(bytes / 1024 ** power)} ${['bytes', 'KB', 'MB', 'GB'][power]}`
}

function describeNeed({ reason, to }: Route): string {
  if (reason === undefined || reason === Reason.Variable) return `the variable that it updates stays on ${to}`
  if (reason === Reason.Default) return `an op with no scope runs on ${to}, wherever its inputs are`
  if (reason === Reason.Fallback) return `the op that takes it fell back to ${to}`
  return `the op that takes it runs on ${to}`
}

function hintFor({ site, madeAt, from, to, name, origin, repeats, sameAgain, reason }: Route): string {
  const [made, copied] = [onLine(madeAt, site), `\`${name ?? ''}.to('${to}')\``]
  const isMovable = reason !== undefined && reason !== Reason.Variable
  const orMove = isMovable ? `, or run this line under \`tf.device('${from}', …)\`` : ''
  if (origin === Origin.Variable) {
    return `A variable stays where it was made. Make it${made} under \`tf.device('${to}', …)\`${orMove}.`
  }
  if (2 * sameAgain >= repeats)
    return `It is the same tensor each time. Copy it once with ${copied}, where it is made${made}.`
  return `Make it${made} under \`tf.device('${to}', …)\`${orMove}. If the copy is meant, say so with ${copied}.`
}

/** Counts as the ops run, because most recordings of a long loop are dropped. */
export class ImplicitCopies {
  /** The routes whose copies have yet to meet their op. While there are any, `note` wants every op. */
  readonly waiting: Route[] = []
  private readonly routes: Map<string, Route> = new Map()
  private lastCopy: number = NaN

  note(call: OpCall): void {
    const { waiting } = this
    if (call.reason !== Reason.ImplicitCopy) {
      for (const route of waiting.splice(0))
        if (call.inputs.some(({ id }) => id === route.copy)) route.reason = call.reason
      return
    }
    const [[original], [copy]] = [call.inputs, call.outputs]
    // The copies for one op are made one after another, with no other tensor between them.
    if (copy.id !== this.lastCopy + 1) waiting.length = 0
    this.lastCopy = copy.id
    const route = this.routeOf(call)
    if (route === undefined) return
    if (!waiting.includes(route)) {
      waiting.push(route)
      route.repeats++
      route.sameAgain += Number(original.id === route.original)
      route.original = original.id
    }
    route.copies++
    route.bytes += copy.contents.byteLength
    route.copy = copy.id
  }

  /** The heaviest first. */
  diagnoses(): Diagnosis[] {
    const repeated = [...this.routes.values()].filter(({ repeats }) => repeats >= MIN_REPEATS)
    return repeated
      .sort((a, b) => b.bytes - a.bytes)
      .map((route) => ({
        kind: 'device-copies',
        op: 'Copy',
        site: route.site,
        sources: route.name === undefined ? [] : [route.name],
        message:
          `${capitalized(route.mention)} was copied ${route.copies.toLocaleString('en-US')} times ` +
          `from ${route.from} to ${route.to}, ${formatSize(route.bytes)} in all, because ${describeNeed(route)}.`,
        hint: hintFor(route),
        tensor: route.copy,
      }))
  }

  private routeOf(call: OpCall): Route | undefined {
    const [original] = call.inputs
    const [site, madeAt] = [siteOf(call), siteOf(original.owner ?? original)]
    const key = `${site} ${madeAt} ${original.home.name} ${call.device.name}`
    if (!this.routes.has(key) && this.routes.size < MAX_ROUTES) {
      this.routes.set(key, {
        site,
        madeAt,
        from: shortDeviceName(original.home.name),
        to: shortDeviceName(call.device.name),
        mention: mention(original),
        name: nameOf(original),
        origin: original.owner === undefined ? provenanceOf(original)?.origin : Origin.Variable,
        repeats: 0,
        copies: 0,
        bytes: 0,
        original: NaN,
        copy: NaN,
        sameAgain: 0,
        reason: undefined,
      })
    }
    return this.routes.get(key)
  }
}
