import { createHash } from 'node:crypto'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { readJson, root } from '../../scripts/lib/project.js'
import { npm } from '../../scripts/lib/run.js'
import { tarball } from '../../scripts/lib/template.js'
import { temporaryFolder } from './basics.js'
import { serve } from './server.js'

/** An npm registry that holds the packed plugin and its runtime dependencies, and nothing else. */
export async function startRegistry(t) {
  const folder = temporaryFolder(t)
  const dependencies = Object.entries(readJson(join(root, 'package-lock.json')).packages)
    .filter(([path, { dev }]) => path && !dev)
    .map(([path]) => join(root, path))
  const packs = JSON.parse(
    await npm(['pack', '--json', '--ignore-scripts', ...dependencies], { cwd: folder }),
  )
  const sources = [
    [root, tarball],
    ...dependencies.map((path, index) => [path, join(folder, packs[index].filename)]),
  ]

  const files = new Map()
  const registry = await serve(t, (request, response) => {
    const file = files.get(decodeURIComponent(request.url))
    response.writeHead(file ? 200 : 404).end(file)
  })
  for (const [source, archive] of sources) {
    const manifest = readJson(join(source, 'package.json'))
    const { name, version } = manifest
    const bytes = readFileSync(archive)
    const path = `/${name}/-/${name.split('/').at(-1)}-${version}.tgz`
    const dist = {
      tarball: registry.url + path,
      integrity: `sha512-${createHash('sha512').update(bytes).digest('base64')}`,
    }
    const versions = { [version]: { ...manifest, dist } }
    // Newer pnpm avoids versions that are less than a day old.
    const time = { [version]: new Date(0) }
    files
      .set(path, bytes)
      .set(`/${name}`, JSON.stringify({ name, 'dist-tags': { latest: version }, versions, time }))
  }
  return registry
}
