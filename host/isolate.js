// Leaves a child with its persona and its route. Each step stops a leak of its own.
import { loadAddon } from '../addon.js'
import { hideTools, personaSection, pinRoute } from './compat.js'

/**
 * @param {Dsh.Agent} agent
 * @param {Native.ChildSpec} spec
 */
export function isolate(agent, { persona, route }) {
  const { systemPrompt, tools } = agent.ctx
  // As a variable, since `{{` in a section's own text would be read as a template.
  systemPrompt.variable('tabbit_persona', () => persona)
  systemPrompt.section({
    name: 'plugin:tabbit-brain-persona',
    order: 0,
    text: '{{tabbit_persona}}',
    complete: true,
  })
  try {
    // A preset's persona may be complete too, and two of those fail the turn.
    systemPrompt.section({ name: personaSection(agent.ctx), order: 0, text: '' })
  } catch {
    // DSH has already covered it with the caller's persona.
  }
  systemPrompt.suppressRuntimeContext()
  systemPrompt.context({ name: 'working-directory:current', order: 0, text: '', required: true })

  tools.restrict({ allow: [] })
  tools.guard(() => 'This child has no tools.')
  hideTools(agent.ctx)

  pinRoute(agent, route, loadAddon().ADAPTER_NAME)
}
