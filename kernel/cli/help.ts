// What `--help` says after the options. The manual's page on the command line is generated from it.
import type { Command } from 'commander'

type Rows = Readonly<Record<string, string>>

export const ENVIRONMENT = {
  TAPESCOPE_RECORDER_MB: 'the memory that recordings may take, in MB; by default 512',
  TAPESCOPE_THREADS: 'the most threads that an op may use; by default one a core',
  TAPESCOPE_ISA: 'scalar, AVX2, AVX-512 or NEON; by default the fastest that the processor runs',
  TAPESCOPE_ADDON: 'the path of a native addon to load in place of the usual one',
  TAPESCOPE_LIBTENSORFLOW: "libtensorflow's file, or a folder that holds it; it adds TensorFlow's ops and clusters",
  TF_CPP_MIN_LOG_LEVEL: "0 shows libtensorflow's log, which is otherwise hidden",
  JUPYTER_DATA_DIR: "Jupyter's data folder, if it is not the usual one",
} as const

interface Help {
  /** What each command line does. */
  readonly examples: Rows
  readonly environment: readonly (keyof typeof ENVIRONMENT)[]
  /** What the exit statuses other than 0 mean. */
  readonly statuses?: Rows
}

const ENGINE = ['TAPESCOPE_THREADS', 'TAPESCOPE_ISA', 'TAPESCOPE_ADDON', 'TAPESCOPE_LIBTENSORFLOW'] as const
const SESSION = ['TAPESCOPE_RECORDER_MB', ...ENGINE] as const

const HELP: Readonly<Record<string, Help>> = {
  tapescope: {
    examples: {
      tapescope: 'Serve this folder, and open the browser',
      'tapescope model.ipynb --port 9000 --no-open': 'Open or create a notebook, and only print its URL',
      'tapescope train.tape': 'Step through a saved recording',
      'tapescope run --help': "See a command's options",
    },
    environment: SESSION,
  },
  run: {
    examples: {
      'tapescope run train.ts --check --report findings.json': 'Fail a CI job on any finding',
      'tapescope run train.ts --tape train.tape': 'Keep the recording, to open it later',
      'tapescope run lesson.ipynb --output lesson.ipynb': "Bring a notebook's outputs up to date",
    },
    environment: SESSION,
    statuses: {
      1: 'an uncaught error, or a file that could not be read or written',
      2: 'with --check, the program ran to its end and has findings',
    },
  },
  export: {
    examples: { 'tapescope export lesson.ipynb -o lesson.html': 'Make a page to hand out' },
    environment: [],
  },
  jupyter: { examples: { 'tapescope jupyter install': 'Register the kernel for this user' }, environment: [] },
  install: {
    examples: {
      'tapescope jupyter install': 'Register the kernel for this user',
      'tapescope jupyter install --prefix .venv': 'Register it for one Python environment',
    },
    environment: ['JUPYTER_DATA_DIR'],
  },
  worker: {
    examples: {
      'tapescope worker --cluster cluster.json --job worker --task 0': 'Serve the first task of the job "worker"',
    },
    environment: ['TAPESCOPE_LIBTENSORFLOW', 'TAPESCOPE_THREADS', 'TF_CPP_MIN_LOG_LEVEL'],
  },
  doctor: {
    examples: { 'tapescope doctor': 'Check the native engine and libtensorflow' },
    environment: ENGINE,
    statuses: { 1: 'the addon, or a library that you named, does not work' },
  },
}

function helpText(command: Command): string {
  const { examples, environment, statuses = {} } = HELP[command.name()]
  const helper = command.createHelp()
  helper.prepareContext({ helpWidth: command.configureOutput().getOutHelpWidth?.() })
  const table = (title: string, rows: [string, string][]): string[] => {
    const width = Math.max(...rows.map(([term]) => term.length))
    const lines = rows.map(([term, meaning]) => helper.formatItem(term, width, meaning, helper))
    return rows.length === 0 ? [] : ['', title, ...lines]
  }
  const shown = Object.entries(examples).map(([line, purpose]) => `  # ${purpose}\n  ${line}`)
  return [
    ...table(
      'Environment:',
      environment.map((name) => [name, ENVIRONMENT[name]]),
    ),
    ...table('Exit status:', Object.entries(statuses)),
    '',
    'Examples:',
    shown.join('\n\n'),
  ].join('\n')
}

export function addHelp(command: Command): void {
  command.addHelpText('after', () => helpText(command))
  command.commands.forEach(addHelp)
}
