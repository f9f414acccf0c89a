// The globals that cells have besides `tf`, as the editor sees them. Nothing runs this file: the language server is
// given its declarations.
import type { Tensor } from '../runtime/tensor.ts'
import type { Displays } from './display/displays.ts'
import type { HistoryGlobals } from './history-globals.ts'

/** Shows values under the cell, from the middle of its code. */
export declare const display: Displays['globals']['display']

/** Draws a chart with a series for each name. Its `append` and `update` change it while the cell runs. */
export declare const plot: Displays['globals']['plot']

/** Shows a tensor as a picture. */
export declare const image: Displays['globals']['image']

/** Shows a bar with the time left, for a loop: `for (const step of progress(1000))`. */
export declare const progress: Displays['globals']['progress']

/** Shows a slider, and calls the function with its value: now, and each time that it moves. */
export declare const slider: Displays['globals']['slider']

/** Draws what a tensor was computed from, across cells, or a `Graph` with its passes. */
export declare const graph: HistoryGlobals['graph']

/** The gradient of a tensor, or of the sum of its elements, by each leaf of its history. It needs no tape. */
export declare const backward: HistoryGlobals['backward']

/** Adds named numbers to the Gradient flow tab, at the present step: `track({ validationLoss })`. */
export declare const track: (values: Readonly<Record<string, number | Tensor>>) => void

/** After "Restore to before this step", the data that went into that step, by name. */
export declare const $batch: Readonly<Record<string, Tensor>>
