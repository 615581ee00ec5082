// What each DSH does differently from the one before it. The first is also run for real, which calibrates the
// double; the others were read in DSH's source.

const rc8 = { logFormat: 0 }
const v015 = {
  logFormat: 3,
  /** `sendMessage` steers a follow-up into the running turn, and wraps it. */
  relays: true,
  /** `snapshotEvents()`, with the system prompt as a message and partial text in `assistant/attempt`. */
  messageLog: true,
  /** A child inherits its parent's latest route, not its first. */
  latestRoute: true,
  sectionOrders: true,
  /** A stored log is read through `sessionQuery`. */
  sessionHandles: true,
}
const v017 = {
  ...v015,
  logFormat: 4,
  /** No `settings.register`: settings are volatile fields of the row. */
  rowSettings: true,
  /** No preset folders. */
  registeredPresets: true,
  /** A job's owner is an id, its output is `result`, and nothing records that it was read. */
  jobRing: true,
  childLimit: 8,
}
const v021 = {
  ...v017,
  /** DSH composes every child itself, through `startActivation`. */
  activations: true,
  workingDirectory: true,
}
const v023a2 = {
  ...v021,
  /** The request is the activation's top level, without `persona` and `toolFilter`. */
  flatActivations: true,
  /** Children have names, and a first task is a message from the parent. */
  namedAgents: true,
  /** The route is fixed before `agent/request`. */
  modelSelection: true,
  /** Tools run only in batches, and no listener can take one out of a request. */
  toolBatches: true,
  /** An executor says which tools an agent is offered. */
  executors: true,
  /** A section may be registered twice. */
  latestSectionWins: true,
  shortJobsInNotice: true,
  depthSetting: 1,
}
const v023a3 = {
  ...v023a2,
  executors: false,
  /** A root registry says which tools an agent is offered, and answers every look-up. */
  toolRoots: true,
  /** What a failed turn had claimed for a step that never began goes back to the inbox. */
  returnsClaims: true,
  /** A child's route is checked at its start and kept only as a selection, so its options are empty on a resume. */
  routeInLog: true,
}

export const RELEASES = {
  '0.1.0-rc.8': rc8,
  '0.1.5': v015,
  '0.1.7': v017,
  '0.2.1-alpha.2': v021,
  '0.2.3-alpha.2': v023a2,
  '0.2.3-alpha.3': v023a3,
}

export const releasesWith = (feature) => Object.entries(RELEASES).filter(([, has]) => has[feature])
