import * as React from 'react'
import { Shared, useFreshRows } from './shared.js'

/**
 * DSH's "Produced", with the files of each draft that landed since the turn before ended.
 * @param {{ tail: Rows.TailProps, Stock: React.FC<object> }} props
 */
export function Produced({ tail, Stock }) {
  const { turn, matched, useSession } = tail
  const { rows } = React.useContext(Shared)
  useFreshRows(false)
  const since = useSession(({ chat }) => (chat?.timeline.turns.get(turn.turn - 1)?.end ?? turn.start)?.time)
  const until = turn.end?.time
  const paths = React.useMemo(() => {
    if (!since || !until) return matched
    const landed = rows.filter((row) => row.state === 'landed' && !row.isInherited)
    const files = landed
      .filter(({ time }) => since < time && time <= until)
      .flatMap(({ change }) => change?.files ?? [])
    return [...new Set([...matched, ...files.map(({ path }) => path)])]
  }, [rows, matched, since, until])
  return paths.length > 0 && <Stock {...{ ...tail, matched: paths }} />
}
