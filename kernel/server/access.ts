// The one place that decides who may talk to the server. Every request and every socket upgrade passes through it.
import { createHash, randomBytes, timingSafeEqual } from 'node:crypto'
import type { IncomingMessage } from 'node:http'

/** Any port is allowed, because an SSH tunnel may give the server another. */
const LOOPBACK_HOST = /^(127\.0\.0\.1|localhost|\[::1\])(:\d{1,5})?$/i

/** Scripts, styles and fonts carry the token in their path. A cookie would be sent to every other port of the host. */
const TOKEN_IN_PATH = /^\/t\/([^/]+)(\/.*)$/

export type Admission = { url: URL; host: string } | { status: number; reason: string }

export function newToken(): string {
  return randomBytes(24).toString('hex')
}

export function assetPrefix(token: string): string {
  return `/t/${token}`
}

function isSame(given: string, token: string): boolean {
  const digest = (text: string): Buffer => createHash('sha256').update(text).digest()
  return timingSafeEqual(digest(given), digest(token))
}

/** Gives the request's URL, with no token in its path, or the reason to refuse it. */
export function admit(request: IncomingMessage, token: string): Admission {
  const { host = '', origin, upgrade } = request.headers
  // A name that an attacker's DNS points at 127.0.0.1 still shows in Host.
  if (!LOOPBACK_HOST.test(host)) return { status: 403, reason: 'Tapescope answers only at 127.0.0.1 and localhost.' }
  if ((origin !== undefined || upgrade !== undefined) && origin !== `http://${host}`) {
    return { status: 403, reason: 'Tapescope answers only its own pages.' }
  }
  const address = `http://${host}${request.url}`
  if (!request.url?.startsWith('/') || !URL.canParse(address)) return { status: 400, reason: 'The URL is malformed.' }
  const url = new URL(address)
  const inPath = TOKEN_IN_PATH.exec(url.pathname)
  if (!isSame(inPath?.[1] ?? url.searchParams.get('token') ?? '', token)) {
    return { status: 401, reason: 'The token is missing or out of date. Open the URL that tapescope printed.' }
  }
  if (inPath) url.pathname = inPath[2]
  return { url, host }
}

/** Inline styles are allowed because CodeMirror and xterm.js write their own. No style can load anything from outside. */
export function securityHeaders(host: string | undefined): Record<string, string> {
  const policy = [
    "default-src 'none'",
    "script-src 'self'",
    "worker-src 'self'",
    "style-src 'self' 'unsafe-inline'",
    "font-src 'self'",
    "img-src 'self' data: blob:",
    `connect-src 'self'${host ? ` ws://${host}` : ''}`,
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
  ]
  return {
    'Content-Security-Policy': policy.join('; '),
    'Cross-Origin-Opener-Policy': 'same-origin',
    'Cross-Origin-Resource-Policy': 'same-origin',
    'Referrer-Policy': 'no-referrer',
    'X-Content-Type-Options': 'nosniff',
    'Cache-Control': 'no-store',
  }
}
