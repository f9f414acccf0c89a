// The output of `slider`. It is saved in notebooks, so a change that older files do not fit needs a new version.
import { z } from 'zod'
import { outputSchema } from './outputs.ts'

export const SLIDER_MIME = 'application/vnd.tapescope.slider.v1+json'

export const sliderDisplaySchema = z.object({
  label: z.string(),
  min: z.number(),
  max: z.number(),
  step: z.number(),
  value: z.number(),
  /** What the callback showed for this value. */
  outputs: z.array(outputSchema),
})

export type SliderDisplay = z.infer<typeof sliderDisplaySchema>

export const sliderMoveSchema = z.object({ displayId: z.string().max(64), value: z.number() })

export type SliderMove = z.infer<typeof sliderMoveSchema>
