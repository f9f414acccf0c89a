/** A request that will not be done, with its HTTP status. The message completes "NAME cannot be …: ". */
export class Refusal extends Error {
  readonly status: number

  constructor(status: number, reason: string) {
    super(reason)
    this.status = status
  }
}

const SYSTEM_REASONS: Readonly<Record<string, string>> = {
  EACCES: 'permission was denied',
  EBUSY: 'another program is using it',
  EDQUOT: 'the disk quota is used up',
  ELOOP: 'it is a link that leads to itself',
  ENAMETOOLONG: 'the name is too long',
  ENOENT: 'it does not exist',
  ENOSPC: 'the disk is full',
  ENOTDIR: 'a part of its path is not a folder',
  ENOTEMPTY: 'the folder is not empty',
  EPERM: 'permission was denied',
  EROFS: 'the disk is read-only',
  EXDEV: 'the new place is on another disk',
}

export function reasonOf(error: unknown): string {
  const { code = '', message } = error as NodeJS.ErrnoException
  return SYSTEM_REASONS[code] ?? message
}

export function statusOf(error: unknown): number {
  if (error instanceof Refusal) return error.status
  return (error as NodeJS.ErrnoException).code === 'ENOENT' ? 404 : 400
}

/** For making a file or folder only if there is none. */
export function ignoreExisting(error: NodeJS.ErrnoException): void {
  if (error.code !== 'EEXIST') throw error
}
