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
 * The route that an agent was created with. The newest hosts keep it only in the log.
 * @param {Dsh.Agent} agent
 * @returns {Dsh.AgentOptions}
 */
export const firstRoute = ({ options, session }) =>
  options.provider ? options : (eventsOf(session).find(({ type }) => type === 'model/selection')?.data ?? {})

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

const PLUGIN = 'dsh-tabbit-brain'

/**
 * Before log format 4, DSH's upgrade refuses a whole session that holds a source kind which it does not know. From
 * format 4 it refuses the kind `plugin`, and turns stored ones into this.
 * @param {Dsh.Session} session
 */
export const noticeSource = ({ header }) =>
  header.version < 4 ? { kind: 'plugin', plugin: PLUGIN } : { kind: `plugin:${PLUGIN}` }

/** @param {Dsh.Message} message */
export const isNotice = ({ source }) => source?.plugin === PLUGIN || source?.kind === `plugin:${PLUGIN}`

/**
 * Whether somebody would see a turn that starts after a prompt has ended. Headless, ACP and SDK hosts have no page.
 * @param {Dsh.Context} ctx
 */
export const hasPage = (ctx) => Boolean(ctx.get('connection'))
