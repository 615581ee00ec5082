// Where the pages of DSH's releases differ.

const PACKAGE = 'dsh-tabbit-brain'
const NAMESPACE = 'tabbit-brain'

/**
 * @param {Page.Context} ctx
 * @param {(store: Card.Store, isFolded: boolean) => React.FC} createCard
 */
export function mountCard(ctx, createCard) {
  /** @type {(ctx: Page.Context, name: string, key: string, card: React.FC) => void} */
  const mount = ({ slots }, name, key, card) => slots.inject(name, () => slots.register({ name, key }, card))

  ctx.inject(['settingsScope'], (ctx) =>
    mount(ctx, 'settings.plugin.item', NAMESPACE, createCard(scopeStore(ctx), true)),
  )
  // There the plugin has a page of its own, and DSH draws the title.
  ctx.inject(['configForms'], (ctx) =>
    mount(ctx, 'plugins.bundle.config', PACKAGE, createCard(ctx.configForms.get(NAMESPACE), false)),
  )
}

/**
 * The oldest scope writes one field at a time, and so could never mend two bad values.
 * @param {Page.Context} ctx
 * @returns {Card.Store}
 */
function scopeStore({ settingsScope, connection }) {
  const scope = settingsScope.bind({ namespace: NAMESPACE })
  if ('mutate' in scope) return scope
  return {
    getSnapshot: () => scope.getSnapshot(),
    subscribe: (listener) => scope.subscribe(listener),
    async mutate(ops) {
      const { result } = await connection.api.settings.mutate({ ns: NAMESPACE, ops })
      if (!result.ok) throw new Error(result.error.message)
      settingsScope.describe().acceptView(result.value)
    },
  }
}

/**
 * The page cannot see which of its two routes the host serves, so it asks both, once.
 * @param {Page.Rpc} rpc
 * @returns {Card.Call}
 */
export function connect(rpc) {
  /** @type {[string, string] | undefined} */
  let route
  /** @param {[string, string]} candidate */
  const served = (candidate) => rpc.call(...candidate, { name: 'ping' }).then(() => candidate)
  return async (name, input, signal) => {
    route ??= await served([`/${NAMESPACE}`, 'card']).catch(() => served(['/api', `${NAMESPACE}/card`]))
    const { value: reply } = await rpc.call(...route, { name, input }, signal)
    if ('error' in reply) throw new Error(reply.error)
    return reply.value
  }
}

/**
 * Whether the changes were stored. Some hosts report a refused write only by not showing it.
 * @param {Card.Store} store
 * @param {Card.Change[]} changes
 */
export async function write(store, changes) {
  const isAccepted = await store.mutate(changes)
  return isAccepted ?? changes.every(({ path, value }) => store.getSnapshot().user?.[path[0]] === value)
}
