export interface Query {
  readonly text: string
  readonly matchesCase: boolean
  readonly isWholeWord: boolean
  readonly isPattern: boolean
}

export interface Match {
  readonly from: number
  readonly to: number
}

const IN_NAME = '[\\p{ID_Continue}$]'

/** Absent for an empty query. Throws for a pattern that is malformed. */
export function patternOf({ text, matchesCase, isWholeWord, isPattern }: Query): RegExp | undefined {
  if (text === '') return undefined
  const flags = matchesCase ? 'gm' : 'gim'
  const source = isPattern ? text : text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')
  // Unicode mode refuses needless escapes such as \-, which people write and plain mode takes.
  const compile = (unicode: string, plain: string): RegExp => {
    try {
      return new RegExp(unicode, `${flags}u`)
    } catch {
      return new RegExp(plain, flags)
    }
  }
  const pattern = compile(source, source)
  if (!isWholeWord) return pattern
  return compile(`(?<!${IN_NAME})(?:${source})(?!${IN_NAME})`, `(?<![\\w$])(?:${source})(?![\\w$])`)
}

/** As the editor holds it, so that offsets agree. */
function withPlainLineBreaks(source: string): string {
  return source.replace(/\r\n?/g, '\n')
}

export function matchesIn(source: string, pattern: RegExp): Match[] {
  return [...withPlainLineBreaks(source).matchAll(pattern)].map(({ index, 0: text }) => ({
    from: index,
    to: index + text.length,
  }))
}

/** Replaces the match that starts `at`, or else all. After a pattern, `$1`, `\n` and `\t` have their usual meanings. */
export function replaceIn(source: string, query: Query, replacement: string, at?: number): string {
  const all = patternOf(query)!
  const pattern =
    at === undefined ? all : Object.assign(new RegExp(all, all.flags.replace('g', 'y')), { lastIndex: at })
  const escapes: Record<string, string> = { n: '\n', t: '\t', '\\': '\\' }
  const template = query.isPattern
    ? replacement.replace(/\\([nt\\])/g, (_, letter: string) => escapes[letter])
    : replacement.replaceAll('$', '$$$$')
  return withPlainLineBreaks(source).replace(pattern, template)
}
