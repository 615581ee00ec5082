import { installDependencies, readJson, root } from './project.js'

/** Joins `host/` and `client/` into one file each. */
export async function bundleScripts() {
  await installDependencies()
  const { build } = await import('esbuild')
  const shared = { absWorkingDir: root, bundle: true }
  const id = JSON.stringify(readJson(`${root}/package.json`).name)
  await Promise.all([
    // Node takes half a millisecond over each module, and every DSH boot loads them all.
    build({
      ...shared,
      entryPoints: ['host/install.js'],
      outfile: 'host/bundle.js',
      format: 'esm',
      platform: 'node',
      // `index.js` has loaded these two, and each keeps state.
      external: ['../addon.js', './config.js'],
    }),
    // DSH serves a plugin one classic script, and lends it React and its own components.
    build({
      ...shared,
      entryPoints: ['client/index.js'],
      outfile: 'client/bundle.js',
      format: 'cjs',
      external: ['react', '@deepseek-ai/dsh-client-ui-primitives'],
      loader: { '.css': 'text', '.ftl': 'text' },
      charset: 'utf8',
      banner: { js: `window.__ModuleLoader__.load({ id: ${id}, factory(require) { const module = {};` },
      footer: { js: 'return module.exports } })' },
    }),
  ])
}
