import { type AttrValue, NONE, type OpType, type Pass, Phase, type Recording } from '../../shared/recording/format.ts'
import type { Differentiator } from '../runtime/hooks.ts'
import { inputOf, type Op, type OpCall } from '../runtime/op.ts'
import { integersOf } from '../runtime/values.ts'
import { ColumnBuilder, Interned, ListsBuilder } from './columns.ts'
import { ExecutionIndex } from './execution-index.ts'
import type { Entry } from './journal.ts'
import { provenanceOf, type Scope } from './provenance.ts'
import { ValueIndex } from './value-index.ts'

/** The JS heap of a row that is an object and not a set of columns. */
const OBJECT_ROW_BYTES = 300

interface OpenPass {
  readonly row: number
  readonly seeds: Pass['seeds'][number][]
  step: number
}

function isAttrValue(value: unknown): value is AttrValue {
  return (
    ['boolean', 'number', 'string'].includes(typeof value) || (Array.isArray(value) && value.every(Number.isFinite))
  )
}

/** A call's attrs together with its settings, such as axes. */
function attrsOf(call: OpCall): Record<string, AttrValue> {
  const attrs: Record<string, AttrValue> = {}
  call.inputs.forEach((input, position) => {
    const { host, name } = inputOf(call, position)
    if (host) attrs[name] = input.dims.length === 0 ? integersOf(input)[0] : integersOf(input)
  })
  for (const [name, value] of Object.entries(call.attrs)) if (isAttrValue(value)) attrs[name] = value
  return attrs
}

function describeOp({ name, inputs, listAt, definition }: Op): OpType {
  return { name, inputs: inputs.map((input) => input.name), listAt, formula: definition.formula }
}

/** Turns journal entries into the columns of a `Recording`. It can go on where it stopped, and holds no entry. */
export class Indexer {
  readonly values: ValueIndex = new ValueIndex()
  private readonly opTypes = new Interned<Op, OpType>()
  private readonly attrs = new Interned<Op | string, Record<string, AttrValue>>()
  private readonly scopes = new Interned<Scope, Recording['scopes'][number]>()
  private readonly tapes: Recording['tapes'][number][] = []
  private readonly tapeRows = new WeakMap<Differentiator, number>()
  private readonly ops = new ColumnBuilder(
    'type',
    'phase',
    'step',
    'site',
    'scope',
    'device',
    'attrs',
    'ticks',
    'reason',
    'start',
  )
  private readonly inputs = new ListsBuilder()
  private readonly outputs = new ListsBuilder()
  private readonly executions = new ExecutionIndex(this.values)
  private readonly passes: Pass[] = []
  private readonly steps = new ColumnBuilder('pass', 'op')
  private readonly cotangents = new ListsBuilder()
  private readonly stepContributions = new ListsBuilder()
  private readonly contributions = new ColumnBuilder('input', 'raw', 'value', 'total')
  private readonly tangents = new ColumnBuilder('tape', 'op')
  private readonly inputTangents = new ListsBuilder()
  private readonly outputTangents = new ListsBuilder()
  private readonly taped = new ColumnBuilder('tape', 'op')
  private readonly spans = new ColumnBuilder('tape', 'isOpen', 'site', 'at')
  private readonly watches = new ColumnBuilder('tape', 'value', 'tangent', 'site', 'at')
  private readonly assignments = new ColumnBuilder('value', 'from', 'isInitial', 'site', 'at')
  private readonly readOuts = new ColumnBuilder('value', 'site', 'at')

  private readonly phases: Phase[] = []
  private readonly openPasses: OpenPass[] = []
  private openTapes: number = 0
  /** The first op since a backward pass ended. If an update follows, the ops from here on were preparing it. */
  private afterBackward: number | undefined
  /** The first op since a tape closed or a pass ended. */
  private afterTape: number = 0
  /** The site of the last pass, until something else is seen to happen. Its ops there are the gradient call's own. */
  private passSite: number = NONE

  /** The memory of everything but elements. */
  get bytes(): number {
    const { values, ops, inputs, outputs, steps, cotangents, stepContributions, contributions, taped } = this
    const { tangents, inputTangents, outputTangents, spans, watches, assignments, readOuts } = this
    const tables: { bytes: number }[] = [
      values,
      ops,
      inputs,
      outputs,
      steps,
      cotangents,
      stepContributions,
      contributions,
      taped,
    ]
    tables.push(tangents, inputTangents, outputTangents, spans, watches, assignments, readOuts, this.executions)
    const objects = this.passes.length + this.tapes.length + this.scopes.rows.length + this.attrs.rows.length
    return tables.reduce((bytes, table) => bytes + table.bytes, objects * OBJECT_ROW_BYTES)
  }

  add(entry: Entry): void {
    const { values } = this
    const at = this.ops.length
    switch (entry.kind) {
      case undefined:
        this.markIfPartOfPass(this.addOp(entry, true))
        break
      case 'created':
        values.rowOf(entry.tensor, true)
        break
      case 'readOut':
        this.readOuts.add({ value: values.rowOf(entry.tensor), site: values.site(entry.site), at })
        break
      case 'initialized':
      case 'assigned':
        this.assignments.add({
          from: values.rowOf(entry.from),
          value: values.rowOf(entry.tensor, true),
          isInitial: Number(entry.kind === 'initialized'),
          site: values.site(entry.site),
          at,
        })
        if (entry.kind === 'assigned') this.markUpdate()
        break
      case 'updateStarted':
        this.markUpdate()
        this.phases.push(Phase.Update)
        break
      case 'updateEnded':
        this.phases.pop()
        break
      case 'opened':
      case 'closed': {
        const isOpen = Number(entry.kind === 'opened')
        this.openTapes += isOpen ? 1 : -1
        this.afterBackward = isOpen ? undefined : this.afterBackward
        this.afterTape = at
        this.passSite = NONE
        this.spans.add({ tape: this.tape(entry.tape), isOpen, site: values.site(entry.site), at })
        break
      }
      case 'watched':
        this.watches.add({
          tape: this.tape(entry.tape),
          value: values.rowOf(entry.tensor),
          tangent: values.rowOf(entry.tangent),
          site: values.site(entry.site),
          at,
        })
        break
      case 'taped':
        this.taped.add({ tape: this.tape(entry.tape), op: this.opOf(entry.call) })
        break
      case 'tangentStarted':
        this.phases.push(Phase.Tangent)
        break
      case 'tangentEnded': {
        this.phases.pop()
        const row = this.tangents.add({ tape: this.tape(entry.tape), op: this.opOf(entry.call) })
        for (const tangent of entry.inputs) this.inputTangents.add(row, values.rowOf(tangent))
        for (const tangent of entry.outputs ?? []) this.outputTangents.add(row, values.rowOf(tangent))
        break
      }
      default:
        this.addBackward(entry)
    }
  }

  private addBackward(entry: Entry): void {
    const { values } = this
    const pass = this.openPasses.at(-1)
    if (entry.kind === 'backwardStarted') {
      this.passSite = values.site(entry.site)
      for (let op = this.afterTape; op < this.ops.length; op++) this.markIfPartOfPass(op)
      const seeds: OpenPass['seeds'] = []
      this.openPasses.push({ row: this.passes.length, seeds, step: NONE })
      this.phases.push(Phase.Backward)
      this.passes.push({
        tape: this.tape(entry.tape),
        within: pass?.step ?? NONE,
        site: values.site(entry.site),
        targets: entry.targets.map((target) => values.rowOf(target)),
        sources: entry.sources.map((source) => values.rowOf(source)),
        seeds,
      })
    }
    if (pass === undefined) return
    if (entry.kind === 'seeded') {
      pass.seeds.push({ target: values.rowOf(entry.tensor), gradient: values.rowOf(entry.gradient) })
    } else if (entry.kind === 'stepStarted') {
      pass.step = this.steps.add({ pass: pass.row, op: this.opOf(entry.call) })
      for (const cotangent of entry.cotangents) this.cotangents.add(pass.step, values.rowOf(cotangent))
    } else if (entry.kind === 'stepEnded') {
      for (const { input, raw, value, total } of entry.contributions) {
        const row = { input, raw: values.rowOf(raw), value: values.rowOf(value), total: values.rowOf(total) }
        this.stepContributions.add(pass.step, this.contributions.add(row))
      }
      pass.step = NONE
    } else if (entry.kind === 'backwardEnded') {
      const gradients = entry.gradients?.map((gradient) => values.rowOf(gradient))
      this.passes[pass.row] = { ...this.passes[pass.row], gradients }
      this.openPasses.pop()
      this.phases.pop()
      this.afterBackward = this.afterTape = this.ops.length
    }
  }

  /** A Jacobian makes seeds before its passes and stacks their results after them. The user wrote none of those ops. */
  private markIfPartOfPass(op: number): void {
    const isOwn = this.passSite !== NONE && this.ops.get(op, 'site') === this.passSite
    if (isOwn && this.ops.get(op, 'phase') === Phase.Forward) this.ops.set(op, 'phase', Phase.Backward)
  }

  /** Relabels the arithmetic between a backward pass and an assignment: clipping, or a hand-written optimizer. */
  private markUpdate(): void {
    if (this.afterBackward === undefined || this.openTapes > 0 || this.openPasses.length > 0) return
    for (let op = this.afterBackward; op < this.ops.length; op++) this.ops.set(op, 'phase', Phase.Update)
    this.afterBackward = this.afterTape = this.ops.length
    this.passSite = NONE
  }

  /** The call's row. A call from before this recording gets one now, so a tape may be differentiated in a later cell. */
  private opOf(call: OpCall): number {
    const output = this.values.find(call.outputs[0]?.id)
    const producer = output === undefined ? NONE : this.values.table.get(output, 'producer')
    return producer === NONE ? this.addOp(call, false) : producer
  }

  private addOp(call: OpCall, isNew: boolean): number {
    const { values } = this
    const provenance = call.outputs.length > 0 ? provenanceOf(call.outputs[0]) : undefined
    const op = this.ops.add({
      type: this.opTypes.indexOf(call.op, describeOp),
      phase: isNew ? (this.phases.at(-1) ?? Phase.Forward) : Phase.Forward,
      step: isNew ? (this.openPasses.at(-1)?.step ?? NONE) : NONE,
      site: values.site(provenance?.site),
      scope: this.scope(provenance?.scope),
      device: values.string(call.device.name),
      attrs: this.attrsRow(call),
      ticks: call.ticks ?? 0,
      reason: call.reason ?? NONE,
      start: call.start ?? 0,
    })
    call.inputs.forEach((input, position) => {
      this.inputs.add(op, inputOf(call, position).host ? NONE : values.rowOf(input))
    })
    for (const output of call.outputs) {
      const value = values.rowOf(output, isNew)
      values.table.set(value, 'producer', op)
      this.outputs.add(op, value)
    }
    this.executions.add(op, call)
    return op
  }

  private attrsRow(call: OpCall): number {
    // Most calls have their op's defaults and no setting, which spares building a key.
    const isPlain = call.attrs === call.op.defaults && !call.op.inputs.some(({ host }) => host)
    return this.attrs.indexOf(isPlain ? call.op : JSON.stringify(attrsOf(call)), () => attrsOf(call))
  }

  private scope(scope: Scope | undefined): number {
    return this.scopes.indexOf(scope, ({ name, parent, isTraced }) => ({
      name,
      parent: this.scope(parent),
      ...(isTraced && { isTraced }),
    }))
  }

  private tape(tape: Differentiator): number {
    const row = this.tapeRows.get(tape) ?? this.tapes.push({ kind: tape.kind, name: tape.name }) - 1
    this.tapeRows.set(tape, row)
    return row
  }

  build(id: number): Recording {
    const { ops, steps, tangents } = this
    const values = this.values.build()
    const opColumns = ops.build()
    const [executions, components] = [this.executions.build(opColumns.ticks), this.values.buildComponents()]
    return {
      id,
      strings: this.values.strings.rows.slice(),
      sites: this.values.sites.rows.slice(),
      shapes: this.values.shapes.rows.slice(),
      opTypes: this.opTypes.rows.slice(),
      attrs: this.attrs.rows.slice(),
      scopes: this.scopes.rows.slice(),
      tapes: this.tapes.slice(),
      values,
      ops: { ...opColumns, inputs: this.inputs.build(ops.length), outputs: this.outputs.build(ops.length) },
      passes: this.passes.slice(),
      steps: {
        ...steps.build(),
        cotangents: this.cotangents.build(steps.length),
        contributions: this.stepContributions.build(steps.length),
      },
      contributions: this.contributions.build(),
      tangents: {
        ...tangents.build(),
        inputs: this.inputTangents.build(tangents.length),
        outputs: this.outputTangents.build(tangents.length),
      },
      taped: this.taped.build(),
      spans: this.spans.build(),
      watches: this.watches.build(),
      assignments: this.assignments.build(),
      readOuts: this.readOuts.build(),
      ...(executions && { executions }),
      ...(components && { components }),
    }
  }
}
