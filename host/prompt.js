// The guidance section, and the longer advice as a skill.
import { loadAddon } from '../addon.js'
import { guidanceOrder, registeredTool } from './compat.js'

/**
 * @param {Dsh.Context} ctx
 * @param {import('./core.js').Core} core
 */
export function registerGuidance(ctx, core) {
  const { BRACES_VARIABLE, TOOL_NAME, guidance, skill } = loadAddon()
  /** @param {object | undefined} scope */
  function guidanceFor(scope) {
    const tool = registeredTool(ctx, TOOL_NAME, scope)
    return tool && guidance(core.plugin, Object.keys(tool.parameters.properties ?? {}))
  }
  ctx.systemPrompt.variable(BRACES_VARIABLE, () => '{{')
  ctx.systemPrompt.section({
    name: 'plugin:tabbit-brain-guidance',
    order: guidanceOrder(ctx),
    text: ({ scope }) => core.contain(() => guidanceFor(scope)) ?? '',
  })
  ctx.inject(['skills'], ({ skills }) => {
    skills.register({ ...skill(), source: 'runtime' })
  })
}
