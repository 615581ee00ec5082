// What one tool call may ask of DSH, always as the calling agent.
import { randomUUID } from 'node:crypto'
import {
  checkPreset,
  childEvents,
  depthLimit,
  draftTools,
  executeTool,
  followUp,
  isCapRefusal,
  jobOutcome,
  jobOwner,
  knownProviders,
  startChild,
  startRun,
  workspaceOf,
} from './compat.js'
import { sending } from './core.js'
import { blocks, logEntries, textOf } from './messages.js'
import { abort, messageOf, operation } from './port.js'

const LULL_MS = 50
const MAX_FINISHED = 64

/** @type {Dsh.Run[]} */
const finished = []
/** @type {NodeJS.Timeout | undefined} */
let lull

/**
 * Closing a child's log takes DSH's one thread from the caller and from the children that are still at work. So it
 * waits for a lull, when the caller is waiting for its own model.
 * @param {Dsh.Context} ctx
 * @param {Dsh.Run} run
 */
function disposeSoon({ logger }, run) {
  clearTimeout(lull)
  const disposeAll = () =>
    Promise.all(finished.splice(0).map((run) => run.dispose().catch((error) => logger.warn(error))))
  if (finished.push(run) >= MAX_FINISHED) disposeAll()
  else lull = setTimeout(disposeAll, LULL_MS)
}

/**
 * @param {Dsh.Context} ctx
 * @param {import('./core.js').Core} core
 * @param {Dsh.Agent} parent
 * @param {Dsh.Execution} exec
 * @returns {Native.ParentPort}
 */
export function parentPort(ctx, core, parent, exec) {
  const { subagents } = ctx
  const [jobEnded, jobDone] = [Promise.withResolvers(), Promise.withResolvers()]

  /**
   * @template T
   * @param {(subagents: Dsh.Subagents, provider: string, request: Dsh.ChildRequest, signal: AbortSignal) => T} start
   * @param {Native.ChildRequest} request
   * @param {AbortSignal} signal
   */
  function send(start, { delegation, provider, prompt, ...rest }, signal) {
    const found = subagents.getProvider(provider)
    if (!found) throw new Error(`DSH has no subagent provider "${provider}".${knownProviders(subagents)}`)
    // A provider in another process keeps its own depth, and refuses a request that sets one.
    const depth = found.capabilities.depthLimit ? { maxDepth: depthLimit(subagents) } : {}
    const request = { ...rest, ...depth, parent, prompt: blocks(prompt) }
    return sending.run(delegation, () => start(subagents, provider, request, signal))
  }

  return {
    tools: draftTools(ctx, parent),
    abort,
    checkPreset: operation((id) => checkPreset(ctx, id)),

    runChild: operation(async (request, signal) => {
      try {
        const run = await send(startRun, request, signal)
        const { stopReason, diagnostic, output } = await run.result.finally(() => disposeSoon(ctx, run))
        return {
          type: 'ran',
          child: run.id,
          ending: { reason: stopReason, error: diagnostic, text: textOf(output) },
        }
      } catch (error) {
        if (isCapRefusal(error)) return { type: 'noRoom', error: messageOf(error) }
        throw error
      }
    }),

    startChild: operation((request, signal) => send(startChild, request, signal)),

    followUp: operation(async ({ delegation, child, message }, signal) => {
      await sending.run(delegation, () => followUp(subagents, parent, child, blocks(message), signal))
    }),

    cancel: operation((delegation) => core.carryOut(core.registry.cancel(delegation))),
    interrupt: operation((child) => subagents.interrupt(child, { kind: 'ancestor', agent: parent })),
    childLog: operation(async (child) => logEntries(await childEvents(ctx, parent, child))),

    skill: operation(async (name, signal) => {
      const skill = await ctx.get('skills')?.get(name, { cwd: workspaceOf(parent), scope: parent, signal })
      return skill?.invocation.modelInvocable ? skill.content : undefined
    }),

    callTool: operation(async ({ name, args }, signal) => {
      const call = { callId: randomUUID(), name, arguments: args, agent: parent, signal }
      const result = await executeTool(ctx, call, exec)
      if (result.isError) throw new Error(result.error.message)
      return result.value
    }),

    openJob: operation((label) => {
      const jobs = ctx.get('jobs')
      if (!jobs) throw new Error('DSH has no jobs service')
      const run = () => ({ cancel: () => jobEnded.resolve(null), done: jobDone.promise })
      return jobs.start({ kind: 'subagent', label, owner: jobOwner(jobs, parent), run })
    }),
    jobEnded: operation(() => jobEnded.promise),
    closeJob: operation(({ status, output }) => {
      jobDone.resolve(jobOutcome(status, output))
      jobEnded.resolve(null)
    }),
  }
}
