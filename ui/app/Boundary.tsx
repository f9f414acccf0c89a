import { Component, type ReactNode } from 'react'

interface Props {
  /** The subject of "… could not be drawn". */
  readonly what: string
  readonly children: ReactNode
}

/** Keeps one part's failure to draw from blanking the page, and the user's code with it. */
export class Boundary extends Component<Props, { error?: Error }> {
  override state: { error?: Error } = {}

  static getDerivedStateFromError(error: Error): { error: Error } {
    return { error }
  }

  override render(): ReactNode {
    if (this.state.error === undefined) return this.props.children
    return (
      <p className="boundary" role="alert">
        {this.props.what} could not be drawn: {this.state.error.message}{' '}
        <button className="button" onClick={() => this.setState({ error: undefined })}>
          Try again
        </button>
      </p>
    )
  }
}
