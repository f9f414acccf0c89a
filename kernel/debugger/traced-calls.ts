/** Shows the recorder a traced call as if the function itself had run: at its lines, in its scopes, under its names. */
import { Origin } from '../../shared/recording/format.ts'
import { hooks } from '../runtime/hooks.ts'
import type { Tensor } from '../runtime/tensor.ts'
import type { CallRecorder, Cursor, FoldedCall } from '../runtime/tracing.ts'
import type { Capture } from './capture.ts'
import { Fold } from './folds.ts'
import { nameTensor, type Provenance, provenanceOf, type Scope } from './provenance.ts'
import { scopes } from './scopes.ts'
import { sites } from './sites.ts'
import { noteAlias } from './steps.ts'
import { transcribe } from './unfolding.ts'

/** It serves as the provenance of a symbolic tensor, and so catches the name that the code gives that. */
interface Bookmark extends Provenance {
  /** The scopes that were opened within the trace, outermost first. */
  readonly path: readonly Scope[]
}

class ScopeCursor implements Cursor {
  private readonly site: number = sites.current
  private readonly outerDepth: number = scopes.depth
  private readonly depth: number
  private path: readonly Scope[] = []

  constructor(group: string | undefined) {
    if (group !== undefined) {
      scopes.enter(group)
      scopes.current()!.isTraced = true
    }
    this.depth = scopes.depth
  }

  moveTo(bookmark: unknown): void {
    if (bookmark === undefined) return
    const { site, path } = bookmark as Bookmark
    sites.current = site
    if (path === this.path) return
    let shared = 0
    while (shared < path.length && path[shared] === this.path[shared]) shared++
    scopes.unwindTo(this.depth + shared)
    for (const { name } of path.slice(shared)) scopes.enter(name)
    this.path = path
  }

  label(tensor: Tensor, bookmark: unknown): void {
    const name = (bookmark as Bookmark | undefined)?.name
    if (name !== undefined) nameTensor(tensor, name)
  }

  leave(): void {
    scopes.unwindTo(this.outerDepth)
    sites.current = this.site
  }
}

export class TracedCalls implements CallRecorder {
  constructor(private readonly capture: () => Capture) {}

  bookmarks(functionName: string): () => Bookmark {
    const base = scopes.current()
    let latest: { scope: Scope | undefined; path: Scope[] } = { scope: base, path: [] }
    return () => {
      const scope = scopes.current()
      if (scope !== latest.scope) {
        latest = { scope, path: [] }
        for (let inner = scope; inner !== undefined && inner !== base; inner = inner.parent) latest.path.unshift(inner)
        // The call's group stands for the function's own scope.
        if (latest.path[0]?.name === functionName) latest.path.shift()
      }
      return { origin: Origin.Op, site: sites.current, scope, name: undefined, path: latest.path }
    }
  }

  enter(name: string | undefined): Cursor {
    return new ScopeCursor(name)
  }

  wantsOps(): boolean {
    // While a breakpoint is set, the runtime reports to a watcher that stands in for the capture.
    return hooks.recorder !== this.capture()
  }

  folded(call: FoldedCall, report: () => void): void {
    const capture = this.capture()
    for (const tensor of call.made) {
      tensor.provenance = { origin: Origin.Op, site: sites.current, scope: undefined, name: undefined }
    }
    for (const [alias, variable] of call.aliases) noteAlias(alias, variable)
    const scope = scopes.current()
    capture.fold = new Fold(call.ops, () => transcribe(call, scope))
    try {
      report()
    } finally {
      capture.fold = undefined
    }
  }

  adopt(twin: Tensor, original: Tensor): void {
    const name = provenanceOf(original)?.name
    if (name !== undefined) nameTensor(twin, name)
  }
}
