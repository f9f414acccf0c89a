// Times the answer to "which paths bring this gradient?" next to the taped step that it explains.
import * as tf from '../../dist/kernel/api/index.js'
import { FlightRecorder } from '../../dist/kernel/debugger/index.js'

const weights = Array.from({ length: 50 }, () => tf.randomNormal([128, 128], 0, 0.02))
const residual = (blocks) => (x) => Array.from({ length: blocks }).reduce((h) => h.add(h.mul(1e-4)), x)
const CASES = [
  ['50 scalar residual blocks', [], residual(50)],
  ['50 residual blocks of [64,128]', [64, 128], (x) => weights.reduce((h, w) => h.add(h.matMul(w).tanh()), x).sum()],
  ['50,000 scalar residual blocks', [], residual(50_000)],
]

for (const [label, shape, f] of CASES) {
  let recording
  const recorder = new FlightRecorder({ emit: (event) => (recording = event.run?.recordings.at(-1)?.id ?? recording) })
  recorder.attach()
  recorder.beginRun({ source: label, label })
  const started = performance.now()
  tf.grad(f)(tf.ones(shape))
  const step = performance.now() - started
  recorder.endRun()
  const [source] = recorder.answer({ type: 'open', recording }).recording.passes[0].sources
  const asked = performance.now()
  const { shares } = recorder.answer({ type: 'paths', recording, pass: 0, source })
  const times = `step ${step.toFixed(0)} ms, shares ${(performance.now() - asked).toFixed(0)} ms`
  console.log(
    `${String(label)}: 2^${Math.round(shares.log10Count / Math.log10(2))} paths, ${shares.paths.length} listed, ${times}`,
  )
  recorder.detach()
}
