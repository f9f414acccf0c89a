/** A command cannot go on, and its message is all that the user needs to see. */
export class CommandError extends Error {}
