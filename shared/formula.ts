/**
 * The mathematics of an op, as TeX with placeholders that the debugger fills with names or numbers:
 *
 * - `#0`, `#1`, …: the op's declared inputs. For a list input, the member in question.
 * - `#y`: the output.
 * - `#g`: the gradient that arrives at the output.
 * - `#t0`, `#t1`, …: the tangents of the declared inputs.
 * - `#{alpha}`: the value of an attr.
 */
export interface OpFormula {
  /** The output in terms of the inputs. */
  readonly forward: string
  /** For each declared input, the gradient that leaves for it, before any broadcast is undone. Null if none does. */
  readonly backward: readonly (string | null)[]
  /** Elementwise ops only: for each declared input, the derivative of an output element by that input's element. */
  readonly local?: readonly (string | null)[]
  /** The tangent of the output. */
  readonly tangent: string
}

export type Placeholder =
  | { readonly kind: 'input' | 'tangent'; readonly index: number }
  | { readonly kind: 'output' | 'gradient' }
  | { readonly kind: 'attr'; readonly name: string }

/** Replaces each placeholder with a TeX group, so that a power or subscript applies to the whole replacement. */
export function fillFormula(template: string, fill: (placeholder: Placeholder) => string): string {
  return template.replace(/#(?:(t?)(\d)|([yg])|\{(\w+)\})/g, (_, tangent, index, letter, name: string) => {
    if (index !== undefined) return `{${fill({ kind: tangent ? 'tangent' : 'input', index: Number(index) })}}`
    if (letter !== undefined) return `{${fill({ kind: letter === 'y' ? 'output' : 'gradient' })}}`
    return `{${fill({ kind: 'attr', name })}}`
  })
}
