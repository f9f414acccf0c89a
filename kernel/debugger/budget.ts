import { invalid } from '../runtime/errors.ts'

const DEFAULT_MEGABYTES = 512

/** The recorder's memory budget in bytes, from `TAPESCOPE_RECORDER_MB`. */
export function configuredBudget(): number {
  const setting = process.env.TAPESCOPE_RECORDER_MB?.trim()
  const megabytes = setting ? Number(setting) : DEFAULT_MEGABYTES
  if (!(megabytes >= 1 && Number.isFinite(megabytes))) {
    throw invalid(`TAPESCOPE_RECORDER_MB must be a number of megabytes, at least 1, but is ${JSON.stringify(setting)}.`)
  }
  return Math.round(megabytes * 2 ** 20)
}
