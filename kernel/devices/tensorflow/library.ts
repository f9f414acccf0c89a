/** Finds libtensorflow, and says what a process needs in order to load it. */
import { existsSync, readdirSync, realpathSync, statSync } from 'node:fs'
import { delimiter, dirname, join, resolve } from 'node:path'
import { badState } from '../../runtime/errors.ts'

/** How to get the library, as sentences for the end of a message. */
export const INSTALL_ADVICE: string =
  'Install it with "micromamba create -p DIR -c conda-forge libtensorflow=2.19.1", and set TAPESCOPE_LIBTENSORFLOW to DIR.'

/** Where a conda environment, an unpacked release and a Python package keep it. The C library is the smaller. */
const FOLDERS = ['lib', '.', 'lib64', 'Library/bin']
const NAMES = ['libtensorflow', 'libtensorflow_cc']
  .flatMap((stem) => [`${stem}.so.2`, `${stem}.so`, `${stem}.2.dylib`, `${stem}.dylib`])
  .concat('tensorflow.dll')

// A notebook changes to its own folder later, which must not change what a relative path means.
const START_FOLDER = process.cwd()

export function isLibraryConfigured(): boolean {
  return Boolean(process.env.TAPESCOPE_LIBTENSORFLOW)
}

function pythonPackageFolders(prefix: string): string[] {
  const lib = join(prefix, 'lib')
  const pythons = statSync(lib, { throwIfNoEntry: false })?.isDirectory() ? readdirSync(lib) : []
  return pythons.filter((name) => name.startsWith('python')).map((name) => `lib/${name}/site-packages/tensorflow`)
}

/** The file that TAPESCOPE_LIBTENSORFLOW names or holds. Links are followed, because its dependencies lie beside the file. */
export function findLibrary(): string {
  if (!isLibraryConfigured()) {
    throw badState(`This needs libtensorflow, and TAPESCOPE_LIBTENSORFLOW is not set. ${INSTALL_ADVICE}`)
  }
  const given = resolve(START_FOLDER, process.env.TAPESCOPE_LIBTENSORFLOW!)
  if (!existsSync(given)) throw badState(`TAPESCOPE_LIBTENSORFLOW is ${given}, which does not exist. ${INSTALL_ADVICE}`)
  if (!statSync(given).isDirectory()) return realpathSync(given)
  const folders = [...FOLDERS, ...pythonPackageFolders(given)]
  const found = NAMES.flatMap((name) => folders.map((folder) => join(given, folder, name))).find(existsSync)
  if (found !== undefined) return realpathSync(found)
  throw badState(`TAPESCOPE_LIBTENSORFLOW is ${given}, which holds no libtensorflow. ${INSTALL_ADVICE}`)
}

export function environmentFor(library: string): NodeJS.ProcessEnv {
  // gRPC would send a cluster's traffic to the web proxy. Its own variable, grpc_proxy, still counts.
  const { http_proxy: _http, https_proxy: _https, ...inherited } = process.env
  const environment: NodeJS.ProcessEnv = {
    // Errors reach the user as exceptions, so the library need not print them too.
    TF_CPP_MIN_LOG_LEVEL: '3',
    // On processors that have them by default, these kernels misshape some empty results and never give memory back.
    TF_ENABLE_ONEDNN_OPTS: '0',
    ...inherited,
    // Without this the library asks the network whether it runs in Google's cloud.
    NO_GCE_CHECK: 'true',
    // A call to an absent worker fails instead of waiting for it.
    GRPC_FAIL_FAST: 'true',
    // A remote op returns when it has run, so that an error names the op that caused it.
    TF_ENABLE_EAGER_CLIENT_STREAMING_ENQUEUE: 'false',
  }
  // conda's build needs its environment's C++ library, and whichever is loaded first serves the whole process.
  const folder = dirname(library)
  if (existsSync(join(folder, 'libstdc++.so.6'))) {
    environment.LD_LIBRARY_PATH = [folder, process.env.LD_LIBRARY_PATH].filter(Boolean).join(delimiter)
  }
  return environment
}
