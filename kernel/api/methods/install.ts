import type { Tensor } from '../../runtime/tensor.ts'

type Chainable = (x: never, ...rest: never[]) => unknown

/** Makes each function a method that passes its tensor as the first argument. `Methods` declares them. */
export function installMethods<Methods>(prototype: Tensor, functions: Record<keyof Methods, Chainable>): void {
  for (const [name, chained] of Object.entries<Chainable>(functions)) {
    const call = chained as (...all: unknown[]) => unknown
    function method(this: Tensor, ...rest: unknown[]): unknown {
      return call(this, ...rest)
    }
    Object.defineProperty(prototype, name, { value: method, writable: true, configurable: true })
  }
}
