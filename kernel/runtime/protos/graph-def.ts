/** The GraphDef file format. It loads no native code, so the server can look into a file too. */
import { TapescopeError } from '../errors.ts'
import { type AttrValue, messageCodec } from './schema.ts'

/** A protocol buffer cannot be longer. */
export const MAX_GRAPH_DEF_BYTES: number = 2 ** 31 - 1
/** Names, attrs and listed numbers. A node has about 25, and packed weights count as one. */
const MAX_VALUES = 5_000_000
const MAX_NAME_LENGTH = 4096
/** The GraphDef version of TensorFlow 2.19. */
const PRODUCER = 2129

interface GraphDefMessage {
  readonly node?: readonly {
    readonly name?: string
    readonly op?: string
    readonly input?: readonly string[]
    readonly attr?: readonly { readonly key?: string; readonly value?: AttrValue }[]
  }[]
  readonly versions?: { readonly producer?: number }
}

// A node's device is left out, so that a file cannot choose where it runs.
const codec = messageCodec<GraphDefMessage>(
  'GraphDef',
  `message NodeDef {
     message Attr { string key = 1; AttrValue value = 2; }
     string name = 1;
     string op = 2;
     repeated string input = 3;
     repeated Attr attr = 5;
   }
   message VersionDef { int32 producer = 1; }
   message GraphDef { repeated NodeDef node = 1; VersionDef versions = 4; }`,
)

export interface NodeDef {
  readonly name: string
  readonly op: string
  /** Tensor names, each with its index. */
  readonly inputs: readonly string[]
  readonly controlInputs: readonly string[]
  readonly attrs: ReadonlyMap<string, AttrValue>
}

export interface GraphDef {
  readonly nodes: readonly NodeDef[]
  /** The GraphDef version of the TensorFlow that wrote it. */
  readonly producer: number
}

/** TensorFlow's rule, and the underscore that starts its own internal names. */
export const NODE_NAME: RegExp = /^[\w.][\w./>-]*$/

const FREEZE = 'Freeze the model first: docs/importing.md has the Python for it.'
/** What people bring in place of a GraphDef, told by the first bytes. */
const OTHER_FORMATS: readonly [start: RegExp, advice: string][] = [
  [/^\p{Cc}.\p{Cc}/su, `It looks like a SavedModel's saved_model.pb, or an ONNX model. ${FREEZE}`],
  [/^(PK\p{Cc}{2}|\x89HDF)/u, `It looks like a saved Keras model. ${FREEZE}`],
  [/^.{4}TFL3/s, `It looks like a TensorFlow Lite model. ${FREEZE}`],
  [/^\s*(#|node\s*\{)/, 'It looks like the text form. Write it with as_text=False.'],
  [/^version https:\/\/git-lfs/, 'It looks like a Git LFS pointer. Fetch the real file with git lfs pull.'],
]
/** The tags of GraphDef's fields, one of which must come first. */
const FIRST_BYTES = new Set([0x0a, 0x12, 0x18, 0x22, 0x2a])

function damaged(reason: string): TapescopeError {
  return new TapescopeError('DATA_LOSS', `The GraphDef is damaged or cut short: ${reason}.`)
}

function checkFormat(bytes: Uint8Array): void {
  if (FIRST_BYTES.has(bytes[0])) return
  const start = String.fromCharCode(...bytes.subarray(0, 64))
  const advice = bytes.length === 0 ? 'It is empty.' : OTHER_FORMATS.find(([pattern]) => pattern.test(start))?.[1]
  throw new TapescopeError('INVALID_ARGUMENT', `This is not a GraphDef. ${advice ?? ''}`.trimEnd())
}

function decodeMessage(bytes: Uint8Array): GraphDefMessage {
  try {
    if (codec.countValues(bytes, MAX_VALUES) <= MAX_VALUES) return codec.decode(bytes)
  } catch (error) {
    throw damaged((error as Error).message)
  }
  const limit = MAX_VALUES.toLocaleString('en-US')
  throw new TapescopeError('RESOURCE_EXHAUSTED', `The GraphDef has more than ${limit} names, attrs and listed numbers.`)
}

/** Every name in the result is plain ASCII, and so is safe to print. */
export function decodeGraphDef(bytes: Uint8Array): GraphDef {
  if (bytes.length > MAX_GRAPH_DEF_BYTES) {
    throw new TapescopeError('RESOURCE_EXHAUSTED', 'A GraphDef cannot be larger than 2 GiB.')
  }
  checkFormat(bytes)
  const { node = [], versions } = decodeMessage(bytes)
  if (node.length === 0 && versions === undefined) throw damaged('it has no nodes')
  const nodes = node.map(({ name = '', op = '', input = [], attr = [] }, position): NodeDef => {
    const checked = (text: string, role: string): string => {
      if (text.length <= MAX_NAME_LENGTH && NODE_NAME.test(text)) return text
      throw damaged(`node ${position + 1} of ${node.length} has ${role} that is not a name`)
    }
    const tensor = (text: string): string => {
      const [, source, index = '0'] = /^(.*?)(?::(\d{1,9}))?$/s.exec(text)!
      return `${checked(source, 'an input')}:${Number(index)}`
    }
    return {
      name: checked(name, 'a title'),
      op: checked(op, 'an op'),
      inputs: input.filter((text) => !text.startsWith('^')).map(tensor),
      controlInputs: input.filter((text) => text.startsWith('^')).map((text) => checked(text.slice(1), 'an input')),
      attrs: new Map(attr.map(({ key = '', value = {} }) => [checked(key, 'an attr'), value])),
    }
  })
  return { nodes, producer: versions?.producer ?? 0 }
}

export function encodeGraphDef(nodes: readonly NodeDef[]): Uint8Array {
  return codec.encode({
    node: nodes.map(({ name, op, inputs, controlInputs, attrs }) => ({
      name,
      op,
      input: [...inputs.map((input) => input.replace(/:0$/, '')), ...controlInputs.map((earlier) => `^${earlier}`)],
      attr: [...attrs].map(([key, value]) => ({ key, value })),
    })),
    versions: { producer: PRODUCER },
  })
}
