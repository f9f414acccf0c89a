const HOST_PREFIX = '/job:localhost/replica:0/task:0/device:'

/** A name that still picks the device: `CPU:1` for one in this process, and `/job:worker/task:1/CPU:0` for another. */
export function shortDeviceName(name: string): string {
  if (name.startsWith(HOST_PREFIX)) return name.slice(HOST_PREFIX.length)
  return name.replace('/replica:0/', '/').replace('/device:', '/')
}
