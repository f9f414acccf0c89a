/** A function that is called with ever new shapes or numbers must not keep every trace. */
const CAPACITY = 256

/** A map that forgets the key that has gone unused the longest. */
export class RecentMap<Value> {
  private readonly entries: Map<string, Value> = new Map()
  private latest: string | undefined

  get(key: string): Value | undefined {
    const value = this.entries.get(key)
    if (value !== undefined && key !== this.latest) this.set(key, value)
    return value
  }

  set(key: string, value: Value): void {
    this.entries.delete(key)
    this.entries.set((this.latest = key), value)
    if (this.entries.size > CAPACITY) this.entries.delete(this.entries.keys().next().value!)
  }
}
