// Every family of ops beside PyTorch, over small, odd, skinny, transposed and broadcast shapes, in both float dtypes.
// An argument is a pattern that chooses cases, and lists them all. It exits with 1 if a case disagrees or is too slow.
import { formatSeconds, median, startSide, timeInTurns } from './peers/sides.js'
import { CASES, titleOf } from './sweep/cases.js'

const MOST_SLOWER = 3
const TURNS = { rounds: 3, roundSeconds: 0.004, pauseSeconds: 0 }
/** A case that seems slow is timed again, for longer, and with time for the other side's threads to rest. */
const CAREFUL_TURNS = { rounds: 5, roundSeconds: 0.03, pauseSeconds: 0.03 }

const pattern = process.argv[2] && new RegExp(process.argv[2])
const sides = await Promise.all(['Tapescope', 'PyTorch'].map(startSide))
if (sides[1] === undefined) {
  console.log('PyTorch was not found. Name its Python in TAPESCOPE_TORCH_PYTHON.')
  process.exit(1)
}

const ratios = []
for (const sweepCase of CASES.filter((it) => !pattern || pattern.test(titleOf(it)))) {
  const title = titleOf(sweepCase)
  const answers = []
  for (const side of sides) answers.push(await side.ask({ sweepCase }))
  const tolerance = sweepCase.op.startsWith('random') || sweepCase.dtype.endsWith('16') ? 2e-2 : 1e-3
  if (!(Math.abs(answers[0].check - answers[1].check) <= tolerance * answers[1].check)) {
    console.log(`${title} DISAGREES: ${JSON.stringify(answers)}`)
    process.exitCode = 1
    continue
  }
  let times = await timeInTurns(sides, TURNS)
  if (times[0] > 2 * times[1]) times = await timeInTurns(sides, CAREFUL_TURNS)
  const slower = times[0] / times[1]
  ratios.push(slower)
  if (slower > MOST_SLOWER) process.exitCode = 1
  if (!pattern && slower <= 2) continue
  const cells = [...times.map(formatSeconds), `${slower.toFixed(2)}×`].map((cell) => cell.padStart(10))
  console.log(`${title.padEnd(66)}${cells.join('')}${slower > MOST_SLOWER ? ' MISSED' : ''}`)
}
const count = (isCounted) => ratios.filter(isCounted).length
console.log(
  `${ratios.length} cases. The median takes ${median(ratios).toFixed(2)}× PyTorch's time; ${count((it) => it < 1)} are ` +
    `faster, and ${count((it) => it > MOST_SLOWER)} more than ${MOST_SLOWER}× slower.`,
)
for (const side of sides) side.stop()
