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
  // Waiting here rather than in `inject` lets DSH boot, and a preset mount, when the main row cannot work.
  ctx.inject(['tabbitBrain', 'tools', 'subagents'], (ready) => ready.tabbitBrain.mountTool(ready, row))
}
