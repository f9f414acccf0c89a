// What a run adds to a cell's lines: values and gradients at the right, the tape's selection, findings, the line that failed.
import { type Range, RangeSet, StateEffect, StateField, type Text } from '@codemirror/state'
import {
  Decoration,
  type DecorationSet,
  EditorView,
  gutter,
  gutterLineClass,
  GutterMarker,
  WidgetType,
} from '@codemirror/view'
import { findingMarkers, type GutterFinding } from './finding-gutter.ts'

interface Annotation {
  readonly value: string
  readonly gradient?: string
}

export interface LineMarks {
  readonly annotations: ReadonlyMap<number, Annotation>
  readonly selected: number | undefined
  readonly failed: number | undefined
  readonly findings?: ReadonlyMap<number, GutterFinding>
}

class AnnotationWidget extends WidgetType {
  private readonly annotation: Annotation
  private readonly lineLength: number

  constructor(annotation: Annotation, lineLength: number) {
    super()
    this.annotation = annotation
    this.lineLength = lineLength
  }

  override eq({ annotation, lineLength }: AnnotationWidget): boolean {
    const { value, gradient } = this.annotation
    return annotation.value === value && annotation.gradient === gradient && lineLength === this.lineLength
  }

  toDOM(): HTMLElement {
    const { value, gradient } = this.annotation
    const element = Object.assign(document.createElement('span'), { className: 'line-annotation', ariaHidden: 'true' })
    // It takes only the room that the code leaves, so lines never move when the numbers change.
    element.style.setProperty('--code-length', String(this.lineLength))
    const part = (className: string, textContent: string): HTMLElement =>
      Object.assign(document.createElement('span'), { className, textContent })
    if (gradient) element.append(part('line-gradient', gradient))
    element.append(part('line-value', value))
    return element
  }
}

class GutterClass extends GutterMarker {
  constructor(className: string) {
    super()
    this.elementClass = className
  }
}

interface Drawn {
  readonly content: DecorationSet
  readonly gutter: RangeSet<GutterMarker>
  readonly findings: RangeSet<GutterMarker>
}

const NOTHING: Drawn = { content: Decoration.none, gutter: RangeSet.empty, findings: RangeSet.empty }

function draw(doc: Text, { annotations, selected, failed, findings = new Map() }: LineMarks): Drawn {
  const exists = (line: number | undefined): line is number => line !== undefined && line >= 1 && line <= doc.lines
  const content: Range<Decoration>[] = []
  const gutter: Range<GutterMarker>[] = []
  for (const [className, line] of Object.entries({ 'line-selected': selected, 'line-failed': failed })) {
    if (!exists(line)) continue
    content.push(Decoration.line({ class: className }).range(doc.line(line).from))
    gutter.push(new GutterClass(className).range(doc.line(line).from))
  }
  for (const [line, annotation] of annotations) {
    if (!exists(line)) continue
    const { to, length } = doc.line(line)
    content.push(Decoration.widget({ widget: new AnnotationWidget(annotation, length), side: 1 }).range(to))
  }
  return {
    content: Decoration.set(content, true),
    gutter: RangeSet.of(gutter, true),
    findings: findingMarkers(doc, findings),
  }
}

export const setLineMarks = StateEffect.define<LineMarks | undefined>()

export const lineMarks = StateField.define<Drawn>({
  create: () => NOTHING,
  update(drawn, { effects, docChanged, newDoc }) {
    const effect = effects.find((it) => it.is(setLineMarks))
    if (effect) return effect.value ? draw(newDoc, effect.value as LineMarks) : NOTHING
    return docChanged ? NOTHING : drawn
  },
  provide: (field) => [
    EditorView.decorations.from(field, ({ content }) => content),
    gutterLineClass.from(field, (drawn) => drawn.gutter),
    gutter({ class: 'finding-gutter', markers: ({ state }) => state.field(field).findings }),
  ],
})
