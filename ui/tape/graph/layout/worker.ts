import { layOut, type LayoutInput } from './layout.ts'

addEventListener('message', (event: MessageEvent<LayoutInput>) => postMessage(layOut(event.data)))
