// The delegation tool.
import { loadAddon } from '../addon.js'
import { parentPort } from './caller.js'
import { workspaceOf } from './compat.js'
import { cancellable } from './core.js'
import { blocks } from './messages.js'

/** @typedef {Native.ToolRow & { toolName: string }} ToolRow */

/**
 * `subagent_tabbit`, unless the user has a row of that name. In a preset theirs simply covers ours, but two on
 * the host plane would stop DSH from booting.
 * @param {Dsh.Context} ctx
 * @param {import('./core.js').Core} core
 */
export function mountOwnTool(ctx, core) {
  const provider = core.plugin.providerName
  const toolName = loadAddon().TOOL_NAME
  const rows = [...(ctx.get('loader')?.entries() ?? [])]
  const isTaken = rows.some((row) => row.options.config?.toolName === toolName && !row.disabled)
  if (!isTaken) mountTool(ctx, core, { provider, toolName, backgroundMode: 'continuable', presetHints: [] })
}

/**
 * @param {Dsh.Context} ctx
 * @param {import('./core.js').Core} core
 * @param {ToolRow} row
 */
export function mountTool(ctx, core, row) {
  const { Tool } = loadAddon()
  const tool = new Tool(core.plugin, row)
  ctx.tools.register({
    name: row.toolName,
    // Getters, since providers and presets come and go.
    get description() {
      return tool.description(ctx.subagents.getProvider(row.provider)?.inheritsParentContext ?? false)
    },
    get parameters() {
      return tool.parameters()
    },
    output: { schema: Tool.outputSchema(), render: (_args, value) => blocks(Tool.render(value)) },
    isConcurrencySafe: () => true,

    async execute(args, exec) {
      const { agent, signal } = exec
      if (!agent) throw new Error(`${row.toolName} needs a calling agent.`)
      await core.refresh()
      const caller = {
        id: agent.id,
        call: exec.callId,
        ancestors: ancestors(agent),
        workspace: workspaceOf(agent),
        readOnly: ctx.get('sandboxPolicy')?.resolve({ session: agent.session }).mode === 'read-only',
      }
      return cancellable(signal, (cancel) =>
        tool.call(args, caller, parentPort(ctx, core, agent, exec), cancel),
      )
    },
  })
}

/**
 * @param {Dsh.Agent | undefined} agent
 * @returns {string[]}
 */
function ancestors(agent) {
  const { origin, parentSession } = agent?.session.header ?? {}
  if (origin !== 'subagent' || !parentSession) return []
  return [...ancestors(agent?.ctx.agents.get(parentSession)), parentSession]
}
