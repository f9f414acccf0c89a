// The commands and their help, from the built program.

/** @typedef {import('commander').Command} Command */

const HELP_WIDTH = 100

/**
 * The command and all those under it, by the words that start them.
 * @param {Command} command
 * @param {string} path
 * @returns {[string, Command][]}
 */
export function commandsOf(command, path = command.name()) {
  return [[path, command], ...command.commands.flatMap((sub) => commandsOf(sub, `${path} ${sub.name()}`))]
}

/**
 * What `--help` prints.
 * @param {Command} command
 */
export function helpOf(command) {
  let text = ''
  command.configureOutput({
    writeOut: (part) => void (text += part),
    getOutHelpWidth: () => HELP_WIDTH,
    getOutHasColors: () => false,
  })
  command.outputHelp()
  return text
}

/** @param {Command} program */
export function commandLinePage(program) {
  const sections = commandsOf(program)
    .filter(([, command]) => command === program || command.commands.length === 0)
    .map(([path, command]) => `## ${path}\n\n\`\`\`text\n${helpOf(command)}\`\`\``)
  const introduction = 'This is what `--help` prints. In a checkout, `npm start -- …` stands for `tapescope …`.'
  return ['# The command line', introduction, ...sections].join('\n\n')
}
