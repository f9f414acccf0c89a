// A mark beside each line that a finding blames. A click on it goes to the op.
import { type Range, RangeSet, type Text } from '@codemirror/state'
import { GutterMarker } from '@codemirror/view'

export interface GutterFinding {
  readonly label: string
  readonly show: () => void
}

class FindingMarker extends GutterMarker {
  private readonly finding: GutterFinding

  constructor(finding: GutterFinding) {
    super()
    this.finding = finding
  }

  override eq({ finding }: FindingMarker): boolean {
    return finding === this.finding
  }

  override toDOM(): HTMLElement {
    const { label, show } = this.finding
    // The keyboard reaches the same finding under the cell.
    const marker = Object.assign(document.createElement('button'), {
      className: 'finding-marker',
      title: label,
      tabIndex: -1,
    })
    // Focusing the cell would show its latest recording.
    marker.addEventListener('mousedown', (event) => event.preventDefault())
    marker.addEventListener('click', show)
    return marker
  }
}

export function findingMarkers(doc: Text, findings: ReadonlyMap<number, GutterFinding>): RangeSet<GutterMarker> {
  const markers: Range<GutterMarker>[] = []
  for (const [line, finding] of findings) {
    if (line >= 1 && line <= doc.lines) markers.push(new FindingMarker(finding).range(doc.line(line).from))
  }
  return RangeSet.of(markers, true)
}
