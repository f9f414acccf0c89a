import { ChevronRight } from 'lucide-react'
import { type ReactNode, useState } from 'react'
import { SHORT_DTYPE_NAMES } from '../../shared/dtype.ts'
import { briefNumber, type TensorDisplay } from '../../shared/notebook/displays.ts'
import { formatShape } from '../../shared/shape.ts'
import { showTensor } from '../tape/index.ts'
import { Heatmap } from './Heatmap.tsx'

function Histogram({ counts }: { counts: readonly number[] }): ReactNode {
  const most = Math.max(...counts)
  return (
    <svg className="histogram" viewBox={`0 0 ${counts.length} 1`} preserveAspectRatio="none" aria-label="Histogram">
      {counts.map((count, bin) => {
        const height = count === 0 ? 0 : Math.max(count / most, 0.05)
        return <rect key={bin} x={bin} y={1 - height} width={0.8} height={height} />
      })}
    </svg>
  )
}

/** One line that opens. `tensorId` is absent once the kernel that made the tensor is gone. */
export function TensorOutput({ tensor, tensorId }: { tensor: TensorDisplay; tensorId?: number }): ReactNode {
  const { dtype, shape, preview, values, statistics, nans, infinities, device, heatmap } = tensor
  const [isOpen, setOpen] = useState(false)
  const faults = [nans > 0 && `${nans} NaN`, infinities > 0 && `${infinities} Inf`].filter(Boolean).join(', ')
  const { histogram = [], ...numbers } = statistics ?? {}
  return (
    <details className="tensor" onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary onClick={() => tensorId !== undefined && showTensor(tensorId)}>
        <ChevronRight size={12} />
        <span className="tensor-type">{SHORT_DTYPE_NAMES[dtype] + formatShape(shape)}</span>
        <span className="tensor-preview">{preview}</span>
        {faults && shape.length > 0 && <span className="tensor-faults">{faults}</span>}
      </summary>
      {isOpen && heatmap && (
        <figure className="plot" aria-label="Heatmap">
          <Heatmap map={heatmap} />
        </figure>
      )}
      <pre>{values}</pre>
      <dl>
        {Object.entries<number>(numbers).map(([name, value]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{briefNumber(value)}</dd>
          </div>
        ))}
        <div title={device}>
          <dt>device</dt>
          <dd>{device.replace(/^\/job:localhost\/.*device:/, '')}</dd>
        </div>
        {histogram.length > 1 && <Histogram counts={histogram} />}
      </dl>
    </details>
  )
}
