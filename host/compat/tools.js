// How jobs are kept and tools are run.

/**
 * @param {Dsh.Jobs} jobs
 * @param {Dsh.Agent} agent
 */
export const jobOwner = (jobs, agent) => (jobs.readAt ? agent.id : agent)

/**
 * Each host reads the name that it knows.
 * @param {string} status
 * @param {string} text
 */
export const jobOutcome = (status, text) => ({ status, output: text, result: text })

/**
 * Tells of each job whose output its owner has had or has given up. Only older hosts keep track of that.
 * @param {Dsh.Context} ctx
 * @param {(job: string) => void} listener
 */
export function onJobRead(ctx, listener) {
  ctx.on('tools/result', ({ name }, result) => {
    if (result.isError || (name !== 'job_output' && name !== 'job_kill')) return
    const { job } = /** @type {{ job?: { id: string, status: string } }} */ (result.value)
    if (job && (name === 'job_kill' || !['running', 'stopping'].includes(job.status))) listener(job.id)
  })
  // The newest hosts put a short output in the notice itself.
  ctx.on('agent/inbox/claimed', ({ message: { source, content } }) => {
    if (source.kind !== 'tool-jobs') return
    const job = /^background job ([\w-]+).*?\. Output:\n/s.exec(content[0].text ?? '')?.[1]
    if (job) listener(job)
  })
}

/**
 * A tool that an agent has, even if it may call it only from a program.
 * @param {Dsh.Context} ctx
 * @param {string} name
 * @param {object | undefined} scope
 */
export const registeredTool = ({ tools }, name, scope) =>
  tools.registered ? tools.registered(name, scope) : tools.get(name, scope)

/**
 * Which of the tools that a draft needs the agent has, each with whether it reports an exit code.
 * @param {Dsh.Context} ctx
 * @param {Dsh.Agent} agent
 * @returns {Record<string, boolean>}
 */
export function draftTools(ctx, agent) {
  const tools = ['bash', 'pwsh', 'read', 'write', 'job_kill'].flatMap((name) => {
    const tool = ctx.tools.get(name, agent)
    return tool ? [[name, JSON.stringify(tool.output.schema).includes('"exitCode"')]] : []
  })
  return Object.fromEntries(tools)
}

/**
 * Runs a tool from within the tool call `outer`.
 * @param {Dsh.Context} ctx
 * @param {{ callId: string, name: string, arguments: object, agent: Dsh.Agent, signal: AbortSignal }} call
 * @param {Dsh.Execution} outer
 * @returns {Promise<Dsh.ToolResult>}
 */
export async function executeTool(ctx, call, outer) {
  if (ctx.tools.presentAs)
    return ctx.tools.execute({ ...call, parent: outer.token, rootCallId: outer.rootCallId })
  const { callId: id, name, agent, signal } = call
  const calls = [{ type: 'tool-call', id, name, arguments: JSON.stringify(call.arguments) }]
  return (await ctx.tools.execute({ calls, agent, signal })).results[0].result
}
