import { memo, type ReactNode } from 'react'
import {
  IMAGE_MIME,
  imageDisplaySchema,
  PLOT_MIME,
  plotDisplaySchema,
  TENSOR_MIME,
  tensorDisplaySchema,
} from '../../shared/notebook/displays.ts'
import { GRAPH_MIME, graphDisplaySchema } from '../../shared/notebook/graph-display.ts'
import { clipText, type ErrorOutput, type Output, type RichOutput } from '../../shared/notebook/outputs.ts'
import { PROGRESS_MIME, progressDisplaySchema } from '../../shared/notebook/progress-display.ts'
import { SLIDER_MIME, sliderDisplaySchema } from '../../shared/notebook/slider-display.ts'
import { STAGES_MIME, stagesDisplaySchema } from '../../shared/notebook/stages-display.ts'
import { TABLE_MIME, tableDisplaySchema } from '../../shared/notebook/table-display.ts'
import { Boundary } from '../app/Boundary.tsx'
import { GraphOutput } from './GraphOutput.tsx'
import { Heatmaps } from './Heatmap.tsx'
import { LinkedText } from './LinkedText.tsx'
import './outputs.css'
import { Progress } from './Progress.tsx'
import { SeriesChart } from './SeriesChart.tsx'
import { Slider } from './Slider.tsx'
import { StandardOutput } from './StandardOutput.tsx'
import { StagesOutput } from './stages/StagesOutput.tsx'
import { Table } from './Table.tsx'
import { TensorOutput } from './TensorOutput.tsx'
import { TerminalText } from './TerminalText.tsx'

/** The richest form that we know. A file may hold anything under our MIME types, so they are checked first. */
function Rich({ output, isInLiveSlider }: { output: RichOutput; isInLiveSlider?: boolean }): ReactNode {
  const { data, transient } = output
  const tensor = tensorDisplaySchema.safeParse(data[TENSOR_MIME]).data
  if (tensor) return <TensorOutput tensor={tensor} tensorId={transient?.tensorId} />
  const graph = graphDisplaySchema.safeParse(data[GRAPH_MIME]).data
  if (graph) return <GraphOutput graph={graph} tensorId={transient?.tensorId} />
  const stages = stagesDisplaySchema.safeParse(data[STAGES_MIME]).data
  if (stages) return <StagesOutput display={stages} />
  const table = tableDisplaySchema.safeParse(data[TABLE_MIME]).data
  if (table) return <Table table={table} />
  const progress = progressDisplaySchema.safeParse(data[PROGRESS_MIME]).data
  if (progress) return <Progress bars={progress.bars} isLive={isInLiveSlider ?? transient?.displayId !== undefined} />
  const slider = sliderDisplaySchema.safeParse(data[SLIDER_MIME]).data
  if (slider) {
    return (
      <Slider key={transient?.displayId} slider={slider} displayId={transient?.displayId}>
        {slider.outputs.map((output, index) => (
          <OutputView key={index} output={output} isInLiveSlider={transient?.displayId !== undefined} />
        ))}
      </Slider>
    )
  }

  const textOf = (mime: string): string | undefined => (typeof data[mime] === 'string' ? data[mime] : undefined)
  const text = textOf('text/plain') ?? ''
  if (transient?.spans) return <LinkedText text={text} spans={transient.spans} />
  const plot = plotDisplaySchema.safeParse(data[PLOT_MIME]).data
  if (plot) {
    return (
      <figure className="plot" aria-label={`Plot of ${text.replace(/[▁-█·]+ /g, '')}`}>
        {plot.kind === 'heatmap' ? <Heatmaps plot={plot} /> : <SeriesChart plot={plot} />}
      </figure>
    )
  }

  const image = textOf('image/png')
  const caption = imageDisplaySchema.safeParse(data[IMAGE_MIME]).data?.caption
  if (image && caption) {
    return (
      <figure className="image">
        <img alt={`Image of ${caption}`} src={`data:image/png;base64,${image}`} />
        <figcaption>{caption}</figcaption>
      </figure>
    )
  }
  return <StandardOutput output={output} />
}

function Failure({ output: { ename, evalue, traceback } }: { output: ErrorOutput }): ReactNode {
  const heading = evalue === '' ? ename : `${ename}: ${evalue}`
  const text = traceback.join('\n') || heading
  const hasHeading = text.startsWith(heading)
  const details = hasHeading ? text.slice(heading.length).replace(/^\n+/, '') : text
  return (
    <div className="failure" role="group" aria-label="Error">
      {hasHeading && (
        <p>
          <b>{ename}</b> {evalue}
        </p>
      )}
      {details && <TerminalText text={details} />}
    </div>
  )
}

const OutputView = memo(function OutputView({
  output,
  isInLiveSlider,
}: {
  output: Output
  isInLiveSlider?: boolean
}): ReactNode {
  if (output.output_type === 'stream') return <TerminalText text={clipText(output.text)} stream={output.name} />
  if (output.output_type === 'error') return <Failure output={output} />
  return <Rich output={output} isInLiveSlider={isInLiveSlider} />
})

export function Outputs({ outputs }: { outputs: readonly Output[] }): ReactNode {
  if (outputs.length === 0) return null
  return (
    <div className="outputs" role="group" aria-label="Output">
      <Boundary what="This output">
        {outputs.map((output, index) => (
          <OutputView key={index} output={output} />
        ))}
      </Boundary>
    </div>
  )
}
