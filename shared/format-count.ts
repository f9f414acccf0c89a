/** Made at first use, so that a kernel does not load locale data as it starts. */
let grouped: Intl.NumberFormat | undefined

/** As in "1 op" and "1,024 ops". */
export function formatCount(count: number, noun: string): string {
  grouped ??= new Intl.NumberFormat('en-US')
  return `${grouped.format(count)} ${noun}${count === 1 ? '' : 's'}`
}
