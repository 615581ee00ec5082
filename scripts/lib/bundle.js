import { join } from 'node:path'
import { installDependencies, root } from './project.js'

/** Joins `host/` into one file. Node takes half a millisecond over each module, and every DSH boot loads them all. */
export async function bundleHost() {
  await installDependencies()
  const { build } = await import('esbuild')
  await build({
    absWorkingDir: root,
    entryPoints: ['host/install.js'],
    outfile: join(root, 'host/bundle.js'),
    bundle: true,
    format: 'esm',
    platform: 'node',
    // `index.js` has loaded these two, and each keeps state.
    external: ['../addon.js', './config.js'],
  })
}
