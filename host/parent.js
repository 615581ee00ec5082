// What one tool call may ask of DSH, always as the calling agent.
import { randomUUID } from 'node:crypto'
import {
  checkPreset,
  depthLimit,
  executeTool,
  followUp,
  jobOutcome,
  jobOwner,
  knownProviders,
  startChild,
  startRun,
  workspaceOf,
} from './compat.js'
import { blocks, textOf } from './messages.js'

/**
 * @param {Dsh.Context} ctx
 * @param {Dsh.Agent} parent
 * @param {Dsh.Execution} exec
 * @returns {import('./port.js').Operations}
 */
export function parentOperations(ctx, parent, exec) {
  const { subagents } = ctx

  /** @param {Wire.ChildRequest} request */
  function inDshTerms({ provider, prompt, maxDepth, ...rest }) {
    const found = subagents.getProvider(provider)
    if (!found) throw new Error(`DSH has no subagent provider "${provider}".${knownProviders(subagents)}`)
    // A provider in another process keeps its own depth, and refuses a request that sets one.
    const depth = found.capabilities.depthLimit ? { maxDepth: depthLimit(subagents, maxDepth) } : {}
    return { ...rest, ...depth, parent, prompt: blocks(prompt) }
  }

  return {
    ...jobOperations(ctx, parent),
    checkPreset: (id) => checkPreset(ctx, id),

    async runChild(/** @type {Wire.ChildRequest} */ request, signal) {
      const run = await startRun(subagents, request.provider, inDshTerms(request), signal)
      const { stopReason, diagnostic, output } = await run.result.finally(() => {
        // Not awaited: the turn has ended, and the caller need not wait while its log is closed.
        run.dispose().catch((error) => ctx.logger.warn(error))
      })
      return { child: run.id, reason: stopReason, error: diagnostic, text: textOf(output) }
    },

    startChild: (request, signal) => startChild(subagents, request.provider, inDshTerms(request), signal),

    async followUp({ child, message }, signal) {
      await followUp(subagents, parent, child, blocks(message), signal)
    },

    interrupt: (child) => subagents.interrupt(child, { kind: 'ancestor', agent: parent }),

    async skill(name, signal) {
      const skill = await ctx.get('skills')?.get(name, { cwd: workspaceOf(parent), scope: parent, signal })
      return skill?.invocation.modelInvocable ? skill.content : null
    },

    async callTool({ name, args }, signal) {
      const result = await executeTool(
        ctx,
        { callId: randomUUID(), name, arguments: args, agent: parent, signal },
        exec,
      )
      if (result.isError) throw new Error(result.error.message)
      return result.value
    },
  }
}

/**
 * @param {Dsh.Context} ctx
 * @param {Dsh.Agent} parent
 * @returns {import('./port.js').Operations}
 */
function jobOperations(ctx, parent) {
  const [ended, done] = [Promise.withResolvers(), Promise.withResolvers()]
  return {
    openJob(label) {
      const jobs = ctx.get('jobs')
      if (!jobs) throw new Error('DSH has no jobs service')
      const run = () => ({ cancel: () => ended.resolve(null), done: done.promise })
      return jobs.start({ kind: 'subagent', label, owner: jobOwner(jobs, parent), run })
    },
    jobEnded: () => ended.promise,
    closeJob({ status, output }) {
      done.resolve(jobOutcome(status, output))
      ended.resolve(null)
    },
  }
}
