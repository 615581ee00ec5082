// How a session and its messages are recorded.

/** @param {Dsh.Session} session */
export const eventsOf = (session) => session.snapshotEvents?.() ?? session.events

/**
 * The system prompt of the session's last request.
 * @param {Dsh.Session} session
 */
export function lastPersona(session) {
  const header = session.requestHeader()
  if (!header || header.system) return header?.system
  return session
    .deriveMessages()
    .findLast(({ role }) => role === 'system')
    ?.content.at(-1)?.text
}

/**
 * The text that this event records as streamed.
 * @param {Dsh.Event} event
 * @returns {string}
 */
export function streamedText({ type, data }) {
  if (type === 'assistant/chunk') return data.chunk.type === 'text-delta' ? data.chunk.text : ''
  /** @type {{ type: string, texts: string[] }[]} */
  const records = type === 'assistant/attempt' ? data.stream : []
  return records.flatMap((record) => (record.type === 'text-chunks' ? record.texts : [])).join('')
}

/**
 * The folder that the agent works in, which newer hosts can move away from the one it started in.
 * @param {Dsh.Agent} agent
 */
export const workspaceOf = ({ ctx, session }) =>
  ctx.get('workingDirectory')?.get(session) ?? session.header.cwd

const GREETING = /^Agent \S+ sent a message: $/
const POSTSCRIPT = /^(Your parent agent id is |Your final answer is delivered )/

/**
 * A message without the blocks that newer hosts put around the caller's own. One block always stays.
 * @param {Dsh.Message} message
 */
export function callerBlocks({ content }) {
  const rest = content.length > 1 && GREETING.test(content[0].text ?? '') ? content.slice(1) : content
  return rest.length > 1 && POSTSCRIPT.test(rest.at(-1)?.text ?? '') ? rest.slice(0, -1) : rest
}

/**
 * A settle notice's first line. Newer hosts put a name in it, but our tool told the parent an id.
 * @param {Dsh.Message} notice
 */
export const settledHeading = ({ content, source }) =>
  (content[0].text ?? '').replace(/(?<=^Background subagent )\S+/, source.senderSessionId ?? '$&')
