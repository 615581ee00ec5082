// What each newer DSH does differently from the one before it. All of it was read in DSH's source, not run.

const v015 = {}
const v017 = {
  ...v015,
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
const v023 = {
  ...v021,
  /** The request is the activation's top level, without `persona` and `toolFilter`. */
  flatActivations: true,
  /** Children have names, and a first task is a message from the parent. */
  namedAgents: true,
  /** The route is fixed before `agent/request`. */
  modelSelection: true,
  /** Executors describe the tools and run them in batches. */
  executors: true,
  shortJobsInNotice: true,
  depthSetting: 1,
}

export const RELEASES = { '0.1.5': v015, '0.1.7': v017, '0.2.1-alpha.2': v021, '0.2.3': v023 }
