// Where settings and presets are kept.

/** @param {Dsh.Context} ctx */
export const keepsSettingsInRow = (ctx) => !ctx.get('settings')?.register

/**
 * A volatile field is a live reference to its value.
 * @param {Record<string, any>} config
 */
export const rowValues = (config) =>
  Object.fromEntries(Object.entries(config).map(([name, value]) => [name, value?.get ? value.get() : value]))

/**
 * @param {Dsh.Context} ctx
 * @returns {Promise<Pick<Native.HostSnapshot, 'presetRoots' | 'registeredPresets'>>}
 */
export async function presetSources(ctx) {
  const presets = ctx.get('agentPresets')
  if (!presets?.register) {
    const shipped = presets?.roots?.filter(({ trust }) => trust === 'system') ?? []
    return { presetRoots: shipped.map(({ path }) => path), registeredPresets: [] }
  }
  const registered = (await presets.list()).map(async ({ id, name }) => {
    const document = await presets.readDocument?.(id).catch(() => undefined)
    return { id, name: name ?? undefined, yaml: document?.content ?? '' }
  })
  return { presetRoots: [], registeredPresets: await Promise.all(registered) }
}

/**
 * The preset service, unless it cannot mount `id`: a host that registers its presets knows nothing of the folders
 * that we still read personas from.
 * @param {Dsh.Context} ctx
 * @param {string} id
 */
export async function mounterOf(ctx, id) {
  const presets = ctx.get('agentPresets')
  const isUnknown = presets?.register && !(await presets.list()).some((preset) => preset.id === id)
  return isUnknown ? undefined : presets
}

/**
 * Rejects if the preset cannot be mounted.
 * @param {Dsh.Context} ctx
 * @param {string} id
 */
export async function checkPreset(ctx, id) {
  const presets = await mounterOf(ctx, id)
  await presets?.standingKeyFor?.(id)
  const broken = (await presets?.resolve(id))?.broken
  if (broken) throw new Error(`The preset "${id}" is broken: ${broken}`)
}

/**
 * The names that `providerName` cannot have. A host that cannot list its providers still has these two.
 * @param {Dsh.Context} ctx
 * @param {string} [ours]
 */
export const otherProviders = ({ subagents }, ours) =>
  (subagents.list?.() ?? ['spawn', 'fork']).filter((name) => name !== ours)
