import react from '@vitejs/plugin-react'
import { defineConfig } from 'vite'
import { licenceNotices } from './scripts/licence-notices.js'

export default defineConfig({
  root: 'ui',
  // The server puts the token in front of each asset's path, so assets must find each other by relative URLs.
  base: './',
  plugins: [react(), licenceNotices()],
  worker: { format: 'es', plugins: () => [licenceNotices('assets')] },
  build: {
    outDir: '../dist/ui',
    emptyOutDir: true,
    // The Content-Security-Policy allows fonts and scripts only as files.
    assetsInlineLimit: 0,
    // The bundle is served over loopback.
    chunkSizeWarningLimit: 4000,
    reportCompressedSize: false,
  },
})
