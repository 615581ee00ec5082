// A DSH row for the profile. `/timeline` gives the moments of the latest delegation.
export const inject = ['commands']

export function apply(ctx) {
  let moments = {}
  const mark = (name) => void (moments[name] = performance.now())
  ctx.on('session/event', ({ header }, { type }) => {
    if (type === 'tool/call') moments = {}
    mark(`${header.origin ?? 'parent'} ${type}`)
  })
  const handler = () => ({ kind: 'success', text: JSON.stringify(moments) })
  ctx.commands.register({ name: 'timeline', description: 'The latest delegation’s moments', handler })
}
