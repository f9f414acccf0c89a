import { existsSync, readdirSync, readFileSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { provideLesson } from '../../kernel/server/files/lessons.ts'
import { removeFolder, temporaryFolder } from '../server/served.ts'

function folderWith(files: Record<string, string> = {}) {
  const folder = temporaryFolder(files)
  onTestFinished(() => removeFolder(folder))
  return folder
}

test('what is missing is copied, and what is there is kept', async () => {
  const mine = { 'lessons/07-digits.ipynb': 'my notes', 'lessons/exercise.ts': 'my marking' }
  const folder = folderWith(mine)
  expect(await provideLesson(folder, '07-digits.ipynb')).toBe(join(folder, 'lessons', '07-digits.ipynb'))
  for (const [name, text] of Object.entries(mine)) expect(readFileSync(join(folder, name), 'utf8')).toBe(text)
  const images = 'lessons/data/mnist-images.idx.gz'
  expect(readFileSync(join(folder, images)).equals(readFileSync(join('notebooks', images)))).toBe(true)
})

test('two lessons that share their data can be opened at once', async () => {
  const folder = folderWith()
  const copies = await Promise.all(['07-digits.ipynb', '12-graphs.ipynb'].map((file) => provideLesson(folder, file)))
  expect(copies.map(existsSync)).toEqual([true, true])
})

test('only a lesson can be asked for', async () => {
  const folder = folderWith()
  await expect(provideLesson(folder, '../welcome.ipynb')).rejects.toThrow('there is no such lesson')
  expect(readdirSync(folder)).toEqual([])
})

test('nothing is written through a link that leaves the served folder', async () => {
  const [folder, outside] = [folderWith(), folderWith()]
  symlinkSync(outside, join(folder, 'lessons'), 'junction')
  await expect(provideLesson(folder, '01-tape.ipynb')).rejects.toThrow('outside the served folder')
  expect(readdirSync(outside)).toEqual([])
})
