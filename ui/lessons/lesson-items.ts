import { LESSONS } from '../../shared/lessons.ts'
import type { MenuItem } from '../app/Menu.tsx'
import { pageUrl } from '../files/api.ts'
import { perform } from '../files/store.ts'

/** Goes to the user's copy of a lesson, which is made the first time. */
export async function openLesson(file: string): Promise<void> {
  const copy = await perform({ type: 'lesson', path: file })
  if (copy !== undefined) location.assign(pageUrl('notebook', copy))
}

export function lessonItems(prefix = ''): MenuItem[] {
  return LESSONS.map(({ file, title }) => ({ label: prefix + title, run: () => openLesson(file) }))
}
