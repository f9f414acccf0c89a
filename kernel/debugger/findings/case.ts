import type { Diagnosis } from './diagnosis.ts'

/** The pass in which something was first seen. */
export interface Sighting {
  /** Its number among all the passes of the run, and among those of its loop. */
  readonly order: number
  readonly pass: number
  readonly step: number
  /** Where the gradient was asked for. */
  readonly site: number
  readonly recording: number
  /** Its row among the recording's passes. */
  readonly row: number
  /** The runtime id of its first target. */
  readonly target: number
}

/** A diagnosis with where it was made. */
export interface Case {
  readonly diagnosis: Diagnosis
  readonly sighting?: Sighting
  /** What is still to come may clear it. */
  readonly isProvisional?: boolean
}
