import { type MouseEvent, type ReactNode, useEffect, useRef, useState } from 'react'
import { briefNumber, type HeatmapPlot } from '../../shared/notebook/displays.ts'
import { token, useColorScheme } from './color-scheme.ts'

const MAX_HEIGHT = 240
const MIN_HEIGHT = 24
const MAX_CELL = 32

/** Zero is the background; blue grows with positive values and orange with negative ones. What is not finite is magenta. */
const [POSITIVE, NEGATIVE, NOT_FINITE] = ['--accent', '--gradient', '#e0219a']

export function Heatmap({ map: { name, shape, rows } }: { map: HeatmapPlot['maps'][number] }): ReactNode {
  const canvas = useRef<HTMLCanvasElement>(null)
  const [reading, setReading] = useState<string>()
  const scheme = useColorScheme()
  const [height, width] = [rows.length, rows[0]?.length ?? 0]
  const finite = rows.flat().filter((value) => value !== null)
  const low = finite.reduce((a, b) => Math.min(a, b), 0)
  const high = finite.reduce((a, b) => Math.max(a, b), 0)
  const reach = Math.max(-low, high) || 1

  useEffect(() => {
    const context = canvas.current!.getContext('2d')!
    const [positive, negative] = [token(POSITIVE), token(NEGATIVE)]
    context.clearRect(0, 0, width, height)
    rows.forEach((row, y) => {
      row.forEach((value, x) => {
        context.globalAlpha = value === null ? 1 : Math.abs(value) / reach
        context.fillStyle = value === null ? NOT_FINITE : value < 0 ? negative : positive
        context.fillRect(x, y, 1, 1)
      })
    })
  }, [rows, width, height, reach, scheme])

  function read({ nativeEvent: { offsetX, offsetY }, currentTarget }: MouseEvent<HTMLCanvasElement>): void {
    const y = Math.floor((offsetY / currentTarget.clientHeight) * height)
    const x = Math.floor((offsetX / currentTarget.clientWidth) * width)
    const value = rows[y]?.[x]
    if (value === undefined) return
    const isExact = height === shape[0] && width === shape[1]
    const place = `[${y * Math.ceil(shape[0] / height)}, ${x * Math.ceil(shape[1] / width)}]`
    setReading(`${isExact ? place : `mean near ${place}`} ${value === null ? 'not finite' : briefNumber(value)}`)
  }

  const cell = Math.min(MAX_HEIGHT / height, MAX_CELL)
  return (
    <div className="heatmap">
      <figcaption>
        <span>
          {name} <b>{shape.join(' × ')}</b>
        </span>
        <span className="plot-aside">
          {reading ?? (
            <>
              {low < 0 ? briefNumber(-reach) : 0}
              <span className="heatmap-scale" data-signed={low < 0} />
              {briefNumber(reach)}
            </>
          )}
        </span>
      </figcaption>
      <canvas
        ref={canvas}
        width={width}
        height={height}
        style={{ width: Math.max(width * cell, MIN_HEIGHT), height: Math.max(height * cell, MIN_HEIGHT) }}
        onMouseMove={read}
        onMouseLeave={() => setReading(undefined)}
      />
    </div>
  )
}

export function Heatmaps({ plot }: { plot: HeatmapPlot }): ReactNode {
  return plot.maps.map((map) => <Heatmap key={map.name} map={map} />)
}
