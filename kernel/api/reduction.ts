/** How a loss turns its weighted elements into a result. */
export enum Reduction {
  /** The weighted losses as they are. */
  NONE,
  /** Their sum, divided by the sum of the weights. */
  MEAN,
  /** Their sum. */
  SUM,
  /**
   * Their sum, divided by the number of weights that are not 0. This is the default; without weights it is the mean.
   */
  SUM_BY_NONZERO_WEIGHTS,
}
