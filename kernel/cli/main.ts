import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { Command, InvalidArgumentError } from 'commander'
import { FINDING_KINDS, type FindingKind, isFindingKind } from '../../shared/findings/finding.ts'
import type { WorkerOptions } from '../devices/tensorflow/cluster/worker.ts'
import { PACKAGE_ROOT } from '../runtime/package-root.ts'
import { CommandError } from './command-error.ts'
import { addHelp } from './help.ts'
import type { RunOptions } from './run.ts'

function parsePort(text: string): number {
  if (!/^\d{1,5}$/.test(text) || Number(text) > 65535) throw new InvalidArgumentError('A port is from 0 to 65535.')
  return Number(text)
}

function parseTaskIndex(text: string): number {
  if (!/^\d{1,9}$/.test(text)) throw new InvalidArgumentError('A task is a whole number, from 0.')
  return Number(text)
}

function parseKinds(text: string, earlier: readonly FindingKind[] = []): FindingKind[] {
  const kinds = text.split(',').map((kind) => kind.trim())
  if (!kinds.every(isFindingKind)) throw new InvalidArgumentError(`The kinds are ${FINDING_KINDS.join(', ')}.`)
  return [...earlier, ...kinds]
}

/** Each subcommand loads its own modules, so the server never loads the runtime. */
export function createProgram(): Command {
  const manifest = JSON.parse(readFileSync(join(PACKAGE_ROOT, 'package.json'), 'utf8')) as Record<string, string>
  const program = new Command('tapescope')
    .description(manifest.description)
    .version(manifest.version)
    .usage('[options] [path]\n       tapescope <command> [options]')
    .enablePositionalOptions()
    .showHelpAfterError('Run "tapescope --help" for usage.')

  program
    .argument(
      '[path]',
      'a folder to serve, a notebook to open or create, a .tape file to view, or a frozen TensorFlow .pb model',
      '.',
    )
    .option(
      '--port <number>',
      'the port on 127.0.0.1; by default the first free one from 8642, and 0 picks any',
      parsePort,
    )
    .option('--no-open', 'print the URL, and do not open a browser')
    .action(async (path: string, options: { port?: number; open: boolean }) => {
      const { serve } = await import('./serve.ts')
      await serve(path, options)
    })

  program
    .command('run')
    .description('run a .ts, .js or .ipynb file, and print its output and then the findings')
    .argument('<file>', 'a script, which has tf and the globals of cells, or a notebook')
    .option('--report <out.json>', 'write the findings as JSON, even after an uncaught error')
    .option('--check', 'exit with status 2 if there is any finding')
    .option('--ignore <kinds>', 'leave out findings of these kinds, separated by commas', parseKinds)
    .option('--tape <out.tape>', 'save the recording, even after an uncaught error')
    .option('--output <out.ipynb>', 'write the notebook with its new outputs and tapes, even after an error')
    .action(async (file: string, options: RunOptions) => {
      const { run } = await import('./run.ts')
      await run(file, options)
    })

  program
    .command('export')
    .description('write a notebook, with its outputs and saved tapes, as one page that works offline')
    .argument('<notebook>', 'an .ipynb file. None of its code is run')
    .option('-o, --output <out.html>', "the page to write; by default the notebook's name with .html")
    .action(async (notebook: string, options: { output?: string }) => {
      const { exportNotebook } = await import('./export.ts')
      exportNotebook(notebook, options)
    })

  program
    .command('jupyter')
    .description('use Tapescope from Jupyter')
    .command('install')
    .description('register the kernel with Jupyter, under the name tapescope')
    .option('--prefix <dir>', 'install in DIR/share/jupyter, as for a virtual environment, and not for this user')
    .action(async ({ prefix }: { prefix?: string }) => {
      const { installKernelspec } = await import('../jupyter/install.ts')
      const folder = await installKernelspec(prefix).catch((error: Error) => {
        throw new CommandError(error.message)
      })
      console.log(`Installed the Jupyter kernel "tapescope" in ${folder}`)
    })

  program
    .command('worker')
    .description('start a TensorFlow worker, for tf.connectCluster')
    .requiredOption('--cluster <spec.json>', 'the addresses of all tasks, as in { "worker": ["127.0.0.1:2222"] }')
    .requiredOption('--job <name>', "this worker's job")
    .requiredOption('--task <number>', "this worker's index in its job", parseTaskIndex)
    .option(
      '--listen-everywhere',
      "listen on every interface, not only on the task's address; there is no authentication",
    )
    .action(async (options: WorkerOptions & { cluster: string }) => {
      const { worker } = await import('./worker.ts')
      await worker(options)
    })

  program
    .command('doctor')
    .description('report what is installed, and how to get what is missing')
    .action(async () => {
      const { doctor } = await import('./doctor.ts')
      await doctor()
    })

  addHelp(program)
  return program
}

/** Runs the `tapescope` command. */
export async function main(args: readonly string[]): Promise<void> {
  try {
    await createProgram().parseAsync(args, { from: 'user' })
  } catch (error) {
    if (!(error instanceof CommandError) && (error as Error).name !== 'TapescopeError') throw error
    console.error(`tapescope: ${(error as Error).message}`)
    process.exit(1)
  }
}
