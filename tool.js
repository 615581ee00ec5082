// The row `dsh-tabbit-brain/tool`: the delegation tool, mounted on any subagent provider.
import z from '@deepseek-ai/schemastery'

export const name = 'tabbit-brain-tool'

export const Config = z.object({
  provider: z.string().required(),
  toolName: z.string().default('subagent'),
  backgroundMode: z.union(['one-shot', 'continuable']).default('one-shot'),
  presetHints: z.array(z.string()).default([]),
})

/**
 * @param {Dsh.Context} ctx
 * @param {import('./host/tool.js').ToolRow} row
 */
export function apply(ctx, row) {
  // A row copied from DSH's own may restrict its children, and must not go on without that.
  const foreign = Object.keys(row).filter((key) => !Config.dict?.[key])
  if (foreign.length > 0) {
    return console.error(
      `dsh-tabbit-brain/tool left out the tool ${row.toolName}: it has no setting ${foreign.join(' or ')}. ` +
        'Remove that, or use the row @deepseek-ai/dsh-tool-subagent.',
    )
  }
  // Waiting here rather than in `inject` lets DSH boot, and a preset mount, when the main row cannot work.
  ctx.inject(['tabbitBrain', 'tools', 'subagents'], (ready) => ready.tabbitBrain.mountTool(ready, row))
}
