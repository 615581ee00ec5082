// The guidance section, and the longer advice as a skill.
import { loadAddon } from '../addon.js'
import { guidanceOrder } from './compat.js'

/**
 * @param {Dsh.Context} ctx
 * @param {import('./core.js').Core} core
 */
export function registerGuidance(ctx, core) {
  const { BRACES_VARIABLE, TOOL_NAME, guidance, skill } = loadAddon()
  ctx.systemPrompt.variable(BRACES_VARIABLE, () => '{{')
  ctx.systemPrompt.section({
    name: 'plugin:tabbit-brain-guidance',
    order: guidanceOrder(ctx),
    text({ scope }) {
      const tool = ctx.tools.get(TOOL_NAME, scope)
      return tool ? guidance(core.plugin, Object.keys(tool.parameters.properties ?? {})) : ''
    },
  })
  ctx.inject(['skills'], ({ skills }) => {
    skills.register({ ...skill(), source: 'runtime' })
  })
}
