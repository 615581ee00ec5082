// A draft: its files, their diff and its checks.
import * as React from 'react'
import { parts, Shared } from './shared.js'

/** @param {Rows.Check} check */
export const hasFailed = ({ outcome }) => ['failed', 'timed-out', 'killed'].includes(outcome.name)

/** @param {{ change: Rows.Change, hasLanded: boolean }} props */
export function Change({ change: { files, checks }, hasLanded }) {
  const { say } = React.useContext(Shared)
  return (
    <>
      {!hasLanded && files.length > 0 && <p>{say('draft-not-written')}</p>}
      {files.map((file) => (
        <File key={file.path} file={file} hasLanded={hasLanded} />
      ))}
      {files.length > 0 && <Diff files={files} />}
      {checks.map((check, at) => (
        <Check key={at} check={check} />
      ))}
    </>
  )
}

/** @param {{ file: Rows.File, hasLanded: boolean }} props */
function File({ file: { path, isNew, added, removed }, hasLanded }) {
  const { say, openFile } = React.useContext(Shared)
  return (
    <p className="tabbit-file">
      {hasLanded ? (
        <button type="button" onClick={() => openFile(path)}>
          {path}
        </button>
      ) : (
        <span>{path}</span>
      )}
      <ins>+{added}</ins>
      {isNew ? <span>{say('draft-new')}</span> : <del>-{removed}</del>}
    </p>
  )
}

/** @param {{ files: Rows.File[] }} props */
function Diff({ files }) {
  const { say } = React.useContext(Shared)
  const { diffs, leftOut } = React.useMemo(() => hunksOf(files), [files])
  // The oldest release ignores these for Chinese words of its own, so `rows.css` hides what would show them.
  const labels = { copy: say('draft-copy'), copied: say('draft-copied'), files: () => '' }
  return (
    <>
      <Attempt otherwise={<PlainDiff files={files} />}>
        <parts.DiffBlock diffs={diffs} maxLines={Infinity} labels={labels} className="tabbit-diff" />
      </Attempt>
      {leftOut > 0 && <p>{say('draft-left-out', { lines: leftOut })}</p>}
    </>
  )
}

/** @param {{ files: Rows.File[] }} props */
function PlainDiff({ files }) {
  const lines = files.flatMap(({ path, hunks }) => [
    path,
    ...hunks.flatMap(({ removed, added }) => [
      ...removed.map((line) => `- ${line}`),
      ...added.map((line) => `+ ${line}`),
    ]),
  ])
  return <pre className="tabbit-diff">{lines.join('\n')}</pre>
}

/** @param {Rows.File[]} files */
function hunksOf(files) {
  const text = (/** @type {string[]} */ lines) => lines.map((line) => `${line}\n`).join('')
  const diffs = []
  let leftOut = 0
  for (const file of files) {
    leftOut += file.removed + file.added
    for (const { removed, added } of file.hunks) {
      diffs.push({ path: file.path, oldText: text(removed), newText: text(added) })
      leftOut -= removed.length + added.length
    }
  }
  return { diffs, leftOut }
}

/** @param {{ check: Rows.Check }} props */
function Check({ check }) {
  const { say } = React.useContext(Shared)
  const { command, outcome, output } = check
  const [isOpen, setOpen] = React.useState(hasFailed(check))
  const dot = hasFailed(check) ? 'error' : outcome.name === 'passed' ? 'done' : 'warning'
  return (
    <parts.DisclosureRow
      className="tabbit-check"
      icon={<parts.StateDot state={dot} />}
      title={say(`check-${outcome.name}`, { code: String(outcome.code) })}
      open={isOpen && output !== ''}
      onToggle={() => setOpen(!isOpen)}
      expandable={output !== ''}
      expandOnRowClick
      keepContentWhenOpen
      collapsedContent={
        <code className="tabbit-line" title={command}>
          {command}
        </code>
      }
    >
      <div className="tabbit-output">
        <pre>{output}</pre>
      </div>
    </parts.DisclosureRow>
  )
}

/** Each release gives the diff other props. If it throws, DSH would leave the whole row blank. */
class Attempt extends React.Component {
  state = { hasThrown: false }

  static getDerivedStateFromError = () => ({ hasThrown: true })

  render() {
    return this.state.hasThrown ? this.props.otherwise : this.props.children
  }
}
