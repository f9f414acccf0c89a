/** Runs ops in TensorFlow and fetches their results, and gives up when a worker stops answering. */
import type { Shape } from '../../../shared/shape.ts'
import { TapescopeError } from '../../runtime/errors.ts'
import type { Attrs } from '../../runtime/op.ts'
import { dataTypeName, dataTypeNumber } from '../../runtime/protos/types.ts'
import { encodeAttr } from './attrs.ts'
import type { TensorFlowDevice } from './device.ts'
import { type Literal, literalFromReply } from './elements.ts'
import type { Engine } from './engine.ts'
import { type Call, resultOf } from './host.ts'
import { type Allocation, release, reserveIds } from './memory.ts'
import { Command, Reader, Request } from './message.ts'
import type { OpDef } from './protos.ts'
import { attrDefOf, completeAttrs, outputTypes } from './signature.ts'
import { trimMessage } from './status.ts'

/** The process that a device lies in: the local host, or a worker. */
export interface Task {
  /** The engine through which to reach it now. It throws if there is no use in trying. */
  engine(): Engine
  /** Is called again and again during a call that began at `since`. It throws when the wait has become hopeless. */
  checkProgress?(since: number): void
  /** A call that involved this task succeeded. */
  answered?(): void
  /** What a failed call means for the user, if this task is to blame. `isAlone` says that no other took part. */
  explain(error: TapescopeError, isAlone: boolean): TapescopeError | undefined
  /** Why a tensor of an earlier engine is gone. */
  describeLoss(engine: Engine): string
}

export type Input = Allocation | Literal

export interface OpRequest {
  readonly device: TensorFlowDevice
  readonly def: OpDef
  readonly inputs: readonly Input[]
  readonly attrs: Attrs
  /** The id for the first output, if it is not to be a new one. */
  readonly id?: number
}

export interface Output {
  readonly id: number
  readonly dtype: string
  readonly dims: Shape
}

function checkPresent({ engine, device }: Allocation, current: Engine): void {
  if (engine !== current) throw new TapescopeError('UNAVAILABLE', device.task.describeLoss(engine))
}

function writeInput(request: Request, input: Input, engine: Engine): void {
  if ('id' in input) {
    checkPresent(input, engine)
    request.number(input.id)
    return
  }
  const { dtype, dims, data } = input
  request.number(0).number(dataTypeNumber(dtype)).numbers(dims)
  for (const bytes of data instanceof Uint8Array ? [data] : data) request.bytes(bytes)
}

function prepare(engine: Engine, op: OpRequest): { request: Request; ids: number[] } {
  const { def, device, inputs } = op
  const attrs = completeAttrs(
    def,
    inputs.map(({ dtype }) => dtype),
    op.attrs,
  )
  const request = new Request(Command.Execute).text(def.name).text(device.tensorFlowName)
  request.number(Object.keys(attrs).length)
  for (const name in attrs) request.text(name).bytes(encodeAttr(attrDefOf(def, name)!, attrs[name]))
  request.number(inputs.length)
  for (const input of inputs) writeInput(request, input, engine)
  const types = outputTypes(def, attrs)
  const firstId = op.id ?? reserveIds(types.length)
  request
    .number(firstId)
    .number(types.length)
    .number(def.isStateful ? 1 : 0)
  return { request, ids: types.map((_, index) => firstId + index) }
}

/** The results of calls that were started together. The first failure ends the wait, because the others may hang on it. */
function finish(engine: Engine, calls: readonly Call[], tasks: readonly Task[], limitMs: number = Infinity): Buffer[] {
  const since = performance.now()
  const throwFailure = (): void => {
    for (const { outcome } of calls) {
      if (!(outcome instanceof TapescopeError)) continue
      const explained = tasks.map((task) => task.explain(outcome, tasks.length === 1)).find(Boolean)
      throw explained ?? new TapescopeError(outcome.code, trimMessage(outcome.message))
    }
  }
  for (const call of calls) {
    engine.host.wait(call, () => {
      throwFailure()
      for (const task of tasks) task.checkProgress?.(since)
      if (performance.now() - since > limitMs) {
        throw new TapescopeError('DEADLINE_EXCEEDED', `there was no result in ${limitMs / 1000} s.`)
      }
    })
    throwFailure()
  }
  for (const task of tasks) task.answered?.()
  return calls.map(resultOf)
}

/**
 * Runs ops of one engine at the same time, and gives each one's outputs, which the caller must track or release. After
 * `limitMs` they are cancelled.
 */
export function runOps(ops: readonly OpRequest[], limitMs?: number): Output[][] {
  const tasks: Task[] = []
  for (const { device, inputs } of ops) {
    for (const input of inputs) if ('id' in input && !tasks.includes(input.device.task)) tasks.push(input.device.task)
    if (!tasks.includes(device.task)) tasks.push(device.task)
  }
  const engine = tasks.map((task) => task.engine()).at(-1)!
  const prepared = ops.map((op) => prepare(engine, op))
  const calls = prepared.map(({ request }) => engine.host.start(request, ops.length > 1))
  try {
    return finish(engine, calls, tasks, limitMs).map((result, index) => {
      const reply = new Reader(result)
      const ids = prepared[index].ids.values()
      const readSize = (): number => reply.number()
      return reply.list(() => ({
        id: ids.next().value!,
        dtype: dataTypeName(reply.number()),
        dims: reply.list(readSize),
      }))
    })
  } catch (error) {
    for (const [index, call] of calls.entries()) {
      const discard = (): void => release(engine, prepared[index].ids)
      if (call.outcome !== undefined) discard()
      else {
        call.onOutcome = discard
        engine.host.tell(new Request(Command.Cancel).number(call.id))
      }
    }
    throw error
  }
}

export function fetchElements(allocation: Allocation): Literal {
  const { id, dtype, dims, device } = allocation
  const engine = device.task.engine()
  checkPresent(allocation, engine)
  const [reply] = finish(engine, [engine.host.start(new Request(Command.Read).number(id))], [device.task])
  return literalFromReply(dtype, dims, reply)
}
