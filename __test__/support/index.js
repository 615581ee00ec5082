// The end-to-end harness. docs/development.md lists what it offers.

export { closedUrl } from '../../scripts/lib/loopback.js'
export { defer, temporaryFolder, until, writeFiles } from './basics.js'
export * from './delegation.js'
export { commitAll, git, news, startDesks, tabbit } from './desk.js'
export { startGateway } from './gateway.js'
export { createHome } from './home.js'
export { launchableGateway } from './launchable.js'
export { call, say } from './parent.js'
export { createUser } from './program.js'
export { serve } from './server.js'
