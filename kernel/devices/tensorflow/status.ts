const MAX_MESSAGE_LENGTH = 1200

/** TensorFlow's error without its gRPC traces, its list of every kernel, and its notes on nodes that no user named. */
export function trimMessage(message: string): string {
  const text = message
    .split(/\s*(?:Additional GRPC error information|All kernels registered for op|\. +Registered:|\[\[)/)[0]
    .replace(/\{\{(?:function_)?node ([^}]*)\}\}/g, '$1')
    .replace(/\s+/g, ' ')
    .trim()
  return text.length > MAX_MESSAGE_LENGTH ? `${text.slice(0, MAX_MESSAGE_LENGTH)}…` : text.replace(/[.:]?$/, '.')
}
