/** Offers libtensorflow's devices and ops. Nothing is loaded until one of them is wanted. */
import { addDeviceProvider } from '../../runtime/device-list.ts'
import { HOST_ADDRESS } from '../../runtime/device-spec.ts'
import { setOpProvider } from '../../runtime/registry.ts'
import { tensorFlowOps } from './foreign-ops.ts'
import { absenceAdvice, localIfAvailable } from './local.ts'

export { type Cluster, connectCluster } from './cluster/cluster.ts'
export type { ClusterOptions } from './cluster/options.ts'
export type { ClusterSpec } from './cluster/spec.ts'

addDeviceProvider({
  discover: localIfAvailable,
  hint({ job = HOST_ADDRESS.job, type }) {
    if (job !== HOST_ADDRESS.job) return "A worker's devices exist between tf.connectCluster and cluster.close."
    if (type !== 'TF_CPU' && type !== 'GPU') return undefined
    const advice = absenceAdvice()
    if (advice !== undefined) return `${type} devices need libtensorflow. ${advice}`
    return type === 'GPU'
      ? 'A GPU needs a CUDA build of libtensorflow. "tapescope doctor" lists what was found.'
      : undefined
  },
})

setOpProvider(tensorFlowOps)
