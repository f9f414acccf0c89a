/** The messages that describe TensorFlow's ops, functions and servers, as far as they are used here. */
import { type AttrValue, type MessageCodec, messageCodec } from '../../runtime/protos/schema.ts'

const MESSAGES = `
  message OpDef {
    message ArgDef {
      string name = 1;
      int32 type = 3;
      string typeAttr = 4;
      string numberAttr = 5;
      string typeListAttr = 6;
      bool isRef = 16;
    }
    message AttrDef {
      string name = 1;
      string type = 2;
      AttrValue defaultValue = 3;
      bool hasMinimum = 5;
      int64 minimum = 6;
      AttrValue allowedValues = 7;
    }
    string name = 1;
    repeated ArgDef inputArg = 2;
    repeated ArgDef outputArg = 3;
    repeated AttrDef attr = 4;
    bool isStateful = 17;
  }
  message OpList { repeated OpDef op = 1; }
  message FunctionDef {
    message Node {
      string name = 1;
      string op = 2;
      repeated string input = 3;
      map<string, AttrValue> attr = 5;
    }
    OpDef signature = 1;
    repeated Node nodeDef = 3;
    map<string, string> ret = 4;
  }
  message ConfigProto {
    message GpuOptions { bool allowGrowth = 4; }
    message Experimental { string collectiveGroupLeader = 1; }
    map<string, int32> deviceCount = 1;
    int32 intraOpThreads = 2;
    GpuOptions gpuOptions = 6;
    bool allowSoftPlacement = 7;
    Experimental experimental = 16;
  }
  message ServerDef {
    message Job {
      string name = 1;
      map<int32, string> tasks = 2;
    }
    message Cluster { repeated Job job = 1; }
    Cluster cluster = 1;
    string jobName = 2;
    int32 taskIndex = 3;
    ConfigProto defaultSessionConfig = 4;
    string protocol = 5;
  }`

export interface ArgDef {
  readonly name: string
  readonly type?: number
  readonly typeAttr?: string
  readonly numberAttr?: string
  readonly typeListAttr?: string
  readonly isRef?: boolean
}

export interface AttrDef {
  readonly name: string
  /** Such as `int` or `list(type)`. */
  readonly type: string
  readonly defaultValue?: AttrValue
  readonly hasMinimum?: boolean
  readonly minimum?: string
  readonly allowedValues?: AttrValue
}

export interface OpDef {
  readonly name: string
  readonly inputArg?: readonly ArgDef[]
  readonly outputArg?: readonly ArgDef[]
  readonly attr?: readonly AttrDef[]
  readonly isStateful?: boolean
}

export interface FunctionNode {
  readonly name: string
  readonly op: string
  readonly input: readonly string[]
  readonly attr: Readonly<Record<string, AttrValue>>
}

export interface FunctionDef {
  readonly signature: OpDef
  readonly nodeDef: readonly FunctionNode[]
  readonly ret: Readonly<Record<string, string>>
}

export interface ConfigProto {
  readonly deviceCount?: Readonly<Record<string, number>>
  readonly intraOpThreads?: number
  readonly gpuOptions?: { readonly allowGrowth: boolean }
  readonly allowSoftPlacement?: boolean
  readonly experimental?: { readonly collectiveGroupLeader: string }
}

export interface ServerDef {
  readonly cluster: { readonly job: readonly { name: string; tasks: Readonly<Record<number, string>> }[] }
  readonly jobName: string
  readonly taskIndex: number
  readonly defaultSessionConfig: ConfigProto
  readonly protocol: 'grpc'
}

export const attrValues: MessageCodec<AttrValue> = messageCodec('AttrValue')
export const opLists: MessageCodec<{ readonly op: readonly OpDef[] }> = messageCodec('OpList', MESSAGES)
export const functionDefs: MessageCodec<FunctionDef> = messageCodec('FunctionDef', MESSAGES)
export const configs: MessageCodec<ConfigProto> = messageCodec('ConfigProto', MESSAGES)
export const serverDefs: MessageCodec<ServerDef> = messageCodec('ServerDef', MESSAGES)

/** TensorFlow would otherwise take all of a GPU's memory at once, and a thread for every core whatever the cap. */
export function baseConfig(): ConfigProto {
  return { gpuOptions: { allowGrowth: true }, intraOpThreads: Number(process.env.TAPESCOPE_THREADS) || 0 }
}
