import type { ReactNode } from 'react'
import { LESSONS } from '../../shared/lessons.ts'
import { useStatus } from '../connection/status.ts'
import './course.css'
import { openLesson } from './lesson-items.ts'

/** On the start page, the lessons fill the panel until there is a tape to show. Other notebooks get the children. */
export function Course({ children }: { children: ReactNode }): ReactNode {
  const name = useStatus((status) => status.name)
  if (name === '') return null
  if (name !== 'welcome.ipynb') return children
  return (
    <nav className="course" aria-label="Lessons">
      <h2>Learn how gradients work</h2>
      <p>Twelve short lessons, each with an exercise. Opening one puts your own copy in this folder.</p>
      <ol>
        {LESSONS.map(({ file, title }) => {
          const [number, words] = title.split('. ')
          return (
            <li key={file}>
              <button onClick={() => void openLesson(file)}>
                <span>{number}</span> {words}
              </button>
            </li>
          )
        })}
      </ol>
      <p>
        Or press <b>Run all</b> to see this notebook's tapes here. The course stays under <b>Lessons</b> in the top bar.
      </p>
    </nav>
  )
}
