import type { DebugCommand, DebugEvent, PauseReason, SelectedNode } from '../../shared/breakpoints/messages.ts'
import { type Breakpoints, isAnySet, NO_BREAKPOINTS } from '../../shared/breakpoints/settings.ts'
import { Conditions, siteOfCall, type Step } from '../debugger/breakpoints/conditions.ts'
import { type ConsoleNode, pausedNode, recordedNode } from '../debugger/breakpoints/node.ts'
import type { Watcher } from '../debugger/breakpoints/watcher.ts'
import { sites } from '../debugger/sites.ts'
import { onScopesAbandoned } from '../runtime/abandon.ts'
import { unobserved } from '../runtime/dispatch.ts'
import type { OpCall } from '../runtime/op.ts'
import { device } from '../runtime/placement.ts'
import { randomState, type RandomStream, replayDraws, restoreRandomState } from '../runtime/random.ts'
import { allOps } from '../runtime/registry.ts'
import type { Tensor } from '../runtime/tensor.ts'
import { listLiveTensors } from './live-tensors.ts'
import type { Session } from './session.ts'

export interface LiveDebuggerOptions {
  emit(event: DebugEvent): void
  /** Hands over the commands that are waiting. */
  poll(): void
  /** Blocks the thread until there may be another. */
  sleep(): void
}

type Evaluation = Extract<DebugCommand, { type: 'evaluate' }>

/** Pauses a session's code at breakpoints, and serves the console while it is paused. */
export class LiveDebugger implements Watcher {
  private readonly session: Session
  private readonly options: LiveDebuggerOptions
  private breakpoints: Breakpoints = NO_BREAKPOINTS
  private conditions: Conditions = new Conditions()
  private isStepping: boolean = false
  private pauses: number = 0
  private knownOps: number = 0
  /** Set for as long as code is paused. */
  private node: ConsoleNode | undefined
  private selectedNode: (() => ConsoleNode) | undefined
  private action: 'step' | 'continue' | undefined
  private readonly evaluations: Evaluation[] = []
  /** The console's own place in the random numbers during a pause. */
  private random: RandomStream = randomState()

  constructor(session: Session, options: LiveDebuggerOptions) {
    this.session = session
    this.options = options
    Object.defineProperty(globalThis, '$node', { get: () => this.currentNode(), configurable: true })
    onScopesAbandoned(() => {
      if (this.node === undefined) return
      // Only console input can have been running during a pause.
      for (let left = this.evaluations.splice(0).length; left >= 0; left--) options.emit({ type: 'evaluated' })
      this.node = undefined
      options.emit({ type: 'resumed' })
    })
  }

  /** A cell or a console input is about to run. `selected` is what `$node` means in it. */
  runStarted(selected: SelectedNode | undefined): void {
    let node: ConsoleNode | undefined
    const { recorder } = this.session
    this.selectedNode = selected && (() => (node ??= recordedNode(recorder.segmentOf(selected.recording), selected)))
    this.conditions = new Conditions()
  }

  /** A step ends with its run, and does not stop in the next. */
  runEnded(): void {
    this.isStepping = false
    this.attach()
    this.announceOps()
  }

  /** Code may register ops of its own. */
  announceOps(): void {
    const opNames = allOps().map(({ name }) => name)
    if (opNames.length !== this.knownOps) this.options.emit({ type: 'op-names', opNames: opNames.sort() })
    this.knownOps = opNames.length
  }

  handle(command: DebugCommand): void {
    switch (command.type) {
      case 'set':
        this.breakpoints = command.breakpoints
        return this.attach()
      case 'resume':
        this.action ??= command.action
        return
      case 'evaluate':
        // An interrupt may have ended the pause while this was on its way.
        return this.node === undefined ? this.evaluate(command) : void this.evaluations.push(command)
      case 'stop-evaluating':
        return this.session.interruptAside()
      case 'list-tensors':
        return this.options.emit({ type: 'tensors', tensors: listLiveTensors(this.session.scope.entries()) })
    }
  }

  /** Ends any pause, because the code is to stop. */
  interrupt(): void {
    this.action = 'continue'
  }

  /** Listens to ops only while something could pause one. */
  attach(): void {
    const isWanted = this.isStepping || this.node !== undefined || isAnySet(this.breakpoints)
    this.session.recorder.watch(isWanted ? this : undefined)
  }

  passStarted(targets: readonly Tensor[]): void {
    if (this.node === undefined) this.conditions.passStarted(targets)
  }

  afterOp(call: OpCall): void {
    if (this.node === undefined) this.pauseIfDue(this.conditions.atOp(this.breakpoints, call), call, undefined)
  }

  afterStep(call: OpCall, step: Step): void {
    if (this.node === undefined) this.pauseIfDue(this.conditions.atStep(this.breakpoints, call, step), call, step)
  }

  private pauseIfDue(met: PauseReason | undefined, call: OpCall, step: Step | undefined): void {
    const reason = met ?? (this.isStepping ? { kind: 'step' } : undefined)
    if (reason === undefined) return
    const { session, options } = this
    const direction = step === undefined ? 'forward' : 'backward'
    this.node = pausedNode(call, step)
    this.action = undefined
    this.random = randomState()
    try {
      session.whilePaused(() => {
        const place = session.recorder.announceAt(call.outputs[0]?.id)
        const pause = { id: ++this.pauses, reason, direction, op: call.op.name, site: siteOfCall(call), place } as const
        options.emit({ type: 'paused', pause })
        this.serveUntilResumed()
      })
    } finally {
      this.node = undefined
      this.isStepping = this.action === 'step'
      this.attach()
      options.emit({ type: 'resumed' })
    }
    session.stopIfInterrupted()
  }

  private serveUntilResumed(): void {
    for (;;) {
      this.options.poll()
      const evaluation = this.evaluations.shift()
      if (evaluation !== undefined) this.evaluate(evaluation)
      else if (this.action === undefined) this.options.sleep()
      else return
    }
  }

  /** Runs console input outside the paused code's tapes, recording, random numbers and device scope. */
  private evaluate({ run, code }: Evaluation): void {
    const site = sites.current
    // With nothing to replay, the input draws fresh numbers, of which a paused `recomputeGrad` hears nothing.
    replayDraws({ ops: [], weights: [] }, () => {
      restoreRandomState(this.random)
      unobserved(() => device(null, () => this.session.executeAside(run, code)))
      this.random = randomState()
    })
    sites.current = site
    this.options.emit({ type: 'evaluated' })
  }

  private currentNode(): ConsoleNode {
    const node = this.node ?? this.selectedNode?.()
    if (node !== undefined) return node
    throw new ReferenceError(
      '$node has no value. In the console, it is the paused op or the node selected in the tape.',
    )
  }
}
