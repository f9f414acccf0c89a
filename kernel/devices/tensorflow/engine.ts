import { TapescopeError } from '../../runtime/errors.ts'
import { Host, resultOf } from './host.ts'
import { findLibrary } from './library.ts'
import { Command, Reader, Request } from './message.ts'
import { type ConfigProto, configs, type FunctionDef, functionDefs, type OpDef, opLists } from './protos.ts'

/** Every engine of a process runs the same library. */
let opDefs: ReadonlyMap<string, OpDef> | undefined

/** One eager context of TensorFlow's, in a host process of its own. */
export class Engine {
  readonly library: string = findLibrary()
  readonly host: Host = new Host(this.library)
  readonly version: string
  private readonly functions: Set<string> = new Set()

  constructor(config: ConfigProto) {
    const opening = this.host.start(new Request(Command.Open).text(this.library).bytes(configs.encode(config)))
    try {
      this.host.wait(opening)
      this.version = new Reader(resultOf(opening)).bytes().toString()
      opDefs ??= new Map(opLists.decode(this.host.call(new Request(Command.ListOps))).op.map((op) => [op.name, op]))
    } catch (error) {
      this.host.end('it did not start')
      if (!(error instanceof TapescopeError)) throw error
      const reason = error.message.replace(`${this.library}: `, '').replace(/\.?$/, '.')
      throw new TapescopeError('FAILED_PRECONDITION', `${this.library} did not load: ${reason}`)
    }
  }

  get ops(): ReadonlyMap<string, OpDef> {
    return opDefs!
  }

  /** Full names, in TensorFlow's spelling. */
  deviceNames(): string[] {
    const reply = new Reader(this.host.call(new Request(Command.ListDevices)))
    return reply.list(() => reply.bytes().toString())
  }

  /** Makes the function callable as an op, unless it is already. */
  addFunction(definition: FunctionDef): void {
    if (this.functions.has(definition.signature.name)) return
    this.host.call(new Request(Command.AddFunction).bytes(functionDefs.encode(definition)))
    this.functions.add(definition.signature.name)
  }
}
