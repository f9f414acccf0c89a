import { spawnSync } from 'node:child_process'
import { JUPYTER_PYTHON } from '../jupyter/python.ts'

/** nbformat mends some faults, such as a missing id, with only a warning. Here those are errors too. */
const SCRIPT = `
import json, nbformat, sys, warnings
warnings.simplefilter("error")
for path in sys.argv[1:]:
    with open(path, encoding="utf-8") as file:
        notebook = json.load(file)
    nbformat.validate(notebook)
    json.dumps(notebook, ensure_ascii=False).encode("utf-8")
`

export function validate(paths: string[]) {
  return spawnSync(JUPYTER_PYTHON!, ['-c', SCRIPT, ...paths], { encoding: 'utf8' })
}
