import { availableParallelism } from 'node:os'
import { defineConfig } from 'vitest/config'

export default defineConfig({
  test: {
    include: ['test/**/*.test.{ts,tsx}'],
    // Vitest would leave one of two cores idle, and many tests only wait for a browser or a server.
    maxWorkers: Math.max(2, availableParallelism() - 1),
    // Generous, so that only a hang fails a test: speed is measured by the benchmarks.
    testTimeout: 120_000,
    hookTimeout: 120_000,
    // With the library every list of ops and devices is longer, so only test/tensorflow/ gets to see it.
    env: { TAPESCOPE_LIBTENSORFLOW: '', TAPESCOPE_TESTED_LIBTENSORFLOW: process.env.TAPESCOPE_LIBTENSORFLOW ?? '' },
    execArgv: ['--expose-gc'],
  },
})
