import type { Page } from 'playwright'
import { expect } from 'vitest'
import { PATIENTLY } from './harness.ts'

/** Notes what the graph's canvas writes in each frame, and where on the page. */
export async function watchCanvas(page: Page) {
  const painted = await page.evaluateHandle(() => {
    const texts: { text: string; x: number; y: number }[] = []
    const prototype: any = CanvasRenderingContext2D.prototype
    const { fillText, clearRect } = prototype
    prototype.clearRect = function (...args) {
      if (this.canvas.className === 'graph-canvas') texts.length = 0
      clearRect.apply(this, args)
    }
    prototype.fillText = function (text, x, y, ...rest) {
      const [point, box] = [this.getTransform().transformPoint({ x, y }), this.canvas.getBoundingClientRect()]
      if (this.canvas.className === 'graph-canvas') texts.push({ text, x: box.x + point.x, y: box.y + point.y })
      fillText.call(this, text, x, y, ...rest)
    }
    return texts
  })
  const texts = async () => (await painted.jsonValue()).map(({ text }) => text)
  return {
    texts,
    placeOf: async (name: string) => (await painted.jsonValue()).find(({ text }) => text === name),
    async click(name: string) {
      await expect.poll(texts, PATIENTLY).toContain(name)
      const { x, y } = (await painted.jsonValue()).find(({ text }) => text === name)!
      await page.mouse.click(x + 2, y)
    },
  }
}
