// npm run bench -- [SUITE...]
import { node } from './lib/dsh.js'
import { root } from './lib/project.js'
import { main, run } from './lib/run.js'
import { setUp } from './lib/template.js'

await main(async () => {
  await setUp()
  await run(node, ['bench/index.js', ...process.argv.slice(2)], { cwd: root, stdio: 'inherit' })
})
