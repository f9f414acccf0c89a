// TensorFlow.js passes gradients to an optimizer under their variables' names. This finds the variables again.
import type { Variable } from '../runtime/variable.ts'

/** Oldest first. Names repeat whenever a cell is run again. */
const byName = new Map<string, WeakRef<Variable>[]>()

const sweeper = new FinalizationRegistry<string>((name) => {
  const live = byName.get(name)?.filter((reference) => reference.deref() !== undefined) ?? []
  if (live.length > 0) byName.set(name, live)
  else byName.delete(name)
})

export function rememberVariable(variable: Variable): void {
  const namesakes = byName.get(variable.name) ?? []
  namesakes.push(new WeakRef(variable))
  byName.set(variable.name, namesakes)
  sweeper.register(variable, variable.name)
}

/** The most recently made variable of that name that is still alive. */
export function variableNamed(name: string): Variable | undefined {
  return byName
    .get(name)
    ?.findLast((reference) => reference.deref() !== undefined)
    ?.deref()
}
