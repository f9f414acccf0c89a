import { CONTENT_ID, type OfflineContent } from '../../shared/offline-page.ts'

export function pageContent<Kind extends keyof OfflineContent>(): OfflineContent[Kind] {
  return JSON.parse(document.getElementById(CONTENT_ID)!.textContent) as OfflineContent[Kind]
}
