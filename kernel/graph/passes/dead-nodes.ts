import type { GraphPass } from './editor.ts'

/** Removes the nodes that lead to no output and no effect. */
export const deadNodeRemoval: GraphPass = {
  version: 1,
  name: 'dead-node removal',
  run(editor) {
    const used = new Set(editor.outputs.map((output) => editor.producer(output).name))
    for (const node of editor.nodes.toReversed()) {
      if (!used.has(node.name) && editor.isRemovable(node)) {
        editor.remove(node.name)
        continue
      }
      const tensors = node.colocateWith === undefined ? node.inputs : [...node.inputs, node.colocateWith]
      for (const tensor of tensors) used.add(editor.producer(tensor).name)
      for (const name of node.controlInputs) used.add(name)
    }
  },
}
