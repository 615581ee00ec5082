// Every difference between DSH releases, each behind a test of the feature itself. docs/compatibility.md says
// which release has which.
export * from './compat/card.js'
export * from './compat/isolation.js'
export * from './compat/session.js'
export * from './compat/settings.js'
export * from './compat/subagents.js'
export * from './compat/tools.js'
