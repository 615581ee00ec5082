// `ask --explore`, with a scripted child. It shows reach and cost, not how well a model reasons.
// BENCH_CLONE names the git clone to explore; by default, this one. Its commit messages are the questions, unless
// BENCH_CASES names a JSON list of `{ commit, prompt, file, line }`.
import assert from 'node:assert/strict'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { createUser, git, startGateway, temporaryFolder } from '../__test__/support/index.js'
import { root } from '../scripts/lib/project.js'
import { run } from '../scripts/lib/run.js'
import { AIDER_VERSION, aiderPython } from './support/aider.js'
import { linesOf, names, replyTo } from './support/finder.js'
import { compare, figure, growth, medians, row } from './support/report.js'
import { source } from './support/stage.js'

const MAX_CASES = 60
const SOURCE_FILE =
  /^(?!.*\b(?:tests?|docs?|examples?|bench)\b|.*__test__).*\.(?:rs|py|[jt]sx?|go|java|rb|c|cpp)$/

export default async function (t) {
  const gateway = await startGateway(t)
  const user = createUser(t)
  const clone = join(user.folder, 'work')
  git(clone, 'clone', '--quiet', '--shared', process.env.BENCH_CLONE ?? root, '.')

  async function explore(asker, prompt, answer) {
    Object.assign(gateway, { answer, requests: [] })
    const started = performance.now()
    const { stdout, stderr } = await asker.run(['ask', '--explore', '.', '--url', gateway.url, '--', prompt])
    assert.ok(gateway.requests.length > 0, stderr)
    return { stdout, requests: gateway.requests, ms: gateway.requests[0].at - started }
  }
  const timing = (asker, prompt) => async () => (await explore(asker, prompt, 'Found.')).ms

  const listed = process.env.BENCH_CASES
  const cases = listed ? JSON.parse(readFileSync(listed, 'utf8')) : fromHistory(clone)
  const outcomes = []
  for (const wanted of cases) {
    git(clone, 'checkout', '--quiet', '--force', wanted.commit)
    const { stdout, requests } = await explore(user, wanted.prompt, ({ last }) => replyTo(last, wanted))
    const first = requests[0].last.slice(wanted.prompt.length)
    outcomes.push({
      isNamed: names(first, wanted.file),
      isShown: linesOf(first, wanted.file).shown.includes(wanted.line),
      isReached: stdout.startsWith('Found at'),
      requests: requests.length,
    })
  }
  share('Exploring: the right file is named in the first request', outcomes, 'isNamed', 90)
  share('The line to change is in the first request', outcomes, 'isShown', 50)
  share('A child that picks rightly reaches that line', outcomes, 'isReached', 80)
  const requests = outcomes.reduce((sum, outcome) => sum + outcome.requests, 0) / outcomes.length
  row('Requests that it takes', { ours: `${figure(requests)} on average` })

  const { prompt } = cases.at(-1)
  const [ours] = await medians(5, [timing(user, prompt)], { warmUps: 1 })
  const files = figure(git(clone, 'ls-files').split('\n').length - 1)
  compare(`From starting the program to the first request, ${files} files`, [ours, await coldMap(t, clone)], {
    peer: `Aider ${AIDER_VERSION}’s cold repo map`,
    atMost: 800,
  })

  const sized = [2_000, 20_000].map((count) => {
    const texts = Array.from({ length: count }, (_, n) => [`work/${n % 100}/${n}.js`, source(12_500, n)])
    return timing(createUser(t, Object.fromEntries(texts)), 'Where is item 7 computed?')
  })
  growth('Exploring 250 MB in 20,000 files', await medians(3, sized, { warmUps: 1 }))
}

/** Commits that change one source file in a few places, each with its message and the line of its last change. */
function fromHistory(clone) {
  const cases = []
  for (const entry of git(
    clone,
    'log',
    '--no-merges',
    '-600',
    '--format=%x01%H%x02%B%x02',
    '--name-only',
  ).split('\x01')) {
    const [id, prompt, changed = ''] = entry.split('\x02')
    const [file, ...others] = changed.split('\n').filter((name) => SOURCE_FILE.test(name))
    if (!file || others.length > 0 || prompt.length < 40) continue
    const hunks = git(clone, 'show', '--format=', '-U0', id, '--', file).match(/(?<=^@@ -)\d+/gm) ?? []
    const line = Number(hunks.at(-1))
    if (line > 0 && hunks.length <= 3)
      cases.push({ commit: `${id}^`, prompt: prompt.trim().slice(0, 4_000), file, line })
    if (cases.length === MAX_CASES) break
  }
  return cases
}

function share(measure, outcomes, property, wanted) {
  const hits = outcomes.filter((outcome) => outcome[property]).length
  const percent = (hits / outcomes.length) * 100
  row(measure, {
    ours: `${hits} of ${outcomes.length}`,
    result: `${percent.toFixed(0)}%`,
    target: `${wanted}%`,
    met: percent >= wanted,
  })
}

/** The milliseconds that Aider takes for a map of about 14,000 characters, with no cache and after its imports. */
async function coldMap(t, clone) {
  const script = `
import subprocess, sys, time
from aider.io import InputOutput
from aider.repomap import RepoMap
class Model:
    def token_count(self, text): return len(text) / 4
RepoMap.TAGS_CACHE_DIR = sys.argv[1]
files = subprocess.check_output(["git", "ls-files", "-z"], text=True).split("\\0")[:-1]
started = time.perf_counter()
assert RepoMap(map_tokens=3500, root=".", main_model=Model(), io=InputOutput(pretty=False)).get_repo_map([], files)
print((time.perf_counter() - started) * 1000)`
  const printed = await run(await aiderPython(), ['-c', script, temporaryFolder(t)], { cwd: clone })
  return Number(printed.trim().split('\n').at(-1))
}
