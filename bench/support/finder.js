// A scripted child that knows which line it is after, and may use only what it was shown to get there.

const need = (entry) => `\`\`\`need\n${entry}\n\`\`\``

/** The numbers of the lines of `file` that a message shows, and of those that it outlines. */
export function linesOf(message, file) {
  const [shown, outlined] = [[], []]
  for (const [, title, , body] of message.matchAll(/^### (.+)\n(`{3,})\n([\s\S]*?)^\2$/gm)) {
    const numbers = [...body.matchAll(/^(\d+)\|/gm)].map(([, number]) => Number(number))
    if (title.replace(/:[\d-]+$/, '') === file) shown.push(...numbers)
    if (title.startsWith(`${file} (`)) outlined.push(...numbers)
  }
  return { shown, outlined }
}

/** Whether the list of files or an excerpt names it. The task's own words do not count. */
export const names = (message, file) =>
  message.split('\n').some((line) => line.split('  ')[0] === file) || linesOf(message, file).shown.length > 0

export function replyTo(message, { file, line }) {
  const { shown, outlined } = linesOf(message, file)
  if (shown.includes(line)) return `Found at ${file}:${line}.`
  if (outlined.length > 0) {
    // From the definition that holds the line to the next one, or on from where an excerpt of it ends.
    const start = outlined.findLast((number) => number <= line) ?? 1
    const from = shown.includes(start) ? Math.max(...shown.filter((number) => number < line)) : start
    return need(`${file}:${from}-${outlined.find((number) => number > line) ?? ''}`)
  }
  return names(message, file) ? need(file) : 'Not found.'
}
