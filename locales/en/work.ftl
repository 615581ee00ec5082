### Why a delegation was refused or failed. A model reads these, and `/tabbit` lists them.

cancelled = The delegation was cancelled.
failed-within = { $piece } failed. { $cause }

## DSH

cannot-isolate = This DSH cannot isolate a child: { $reason }.
it-lacks = it lacks { $lacks }
update-or-use-mcp = Update dsh-tabbit-brain. Until then, add `dsh-tabbit-brain mcp` to DSH as an MCP server, which needs no child: see docs/mcp.md.
text-only = Nothing was sent: the gateway takes text only.
empty-answer = The model gave an empty answer.
token-limit = The model hit its token limit.
declined-or-blocked = The child declined the task, or a DSH hook blocked it.
preset-forces-prompt = The main agent's preset forces its own prompt on background children: { $error }.
child-failed = The child failed: { $error }
too-deep = Subagent depth { $depth } exceeds maxDepth { $max }.
schema-mismatch = The answer does not match outputSchema after one repair: { $problem }.
turn-unfinished = DSH could not finish the child's turn: { $error }.
message-dropped = DSH or one of its hooks dropped the message.
not-isolated = it did not tell the plugin of this one
unloaded = DSH unloaded the plugin before the child had answered.

## Calls

unknown-parameter = This tool has no parameter `{ $name }`.
no-prompt = `prompt` is required and cannot be empty.
wrong-parameter = `{ $name }` is wrong: { $error }.
too-many-models = { PARAMETER("model") } takes at most { $max } names.
split-with-explore = `explore` takes a scope of any size. Leave out `split`.
follow-up-with-overrides = A child keeps its model and persona. Leave them out, or leave out `subagent_id` to start anew.
follow-up-with-split = `split` starts children of its own. Leave out `subagent_id`.
draft-with-split = `write_to` takes files of any size. Leave out `split`.
follow-up-with-explore = `explore` starts children of its own. Leave out `subagent_id`.
draft-with-models = A draft is written by one model. Name one in `model`.
checks-without-draft = `checks` test a draft. Name its files in `write_to`.
no-tools-to-filter = This provider's children have no tools.
one-model-only = This provider's subagent runs on one model.
overrides-ignored = This DSH would ignore `persona` and `toolFilter` on its own subagents.
no-persona = The preset "{ $name }" has no persona.
arguments-not-object = The arguments must be an object.
child-busy = That child has not answered yet.
child-foreign = That subagent is another provider's.
child-unanswered = That child gave no answer to apply.
no-skill = There is no skill "{ $name }".
no-workspace = This agent has no workspace to find paths in.

## Size

too-large = Nothing was sent: the request is { $size } characters and the limit is { $limit }.
more-room = For more room, enlarge a local model's context, or raise { SETTING("inputLimitChars") } if the gateway takes more.
output-too-large = Nothing was sent: { $command } printed so much that only the end is left.
output-expired = { $name } is no longer kept.
no-room-in-part = A part has no room for text under the name { $name }.
prompt-crowds-parts = Nothing was sent: a split repeats the prompt in every part, and its { $size } characters leave too little of the limit of { $limit } for material.
merge-not-shrinking = All { $parts } parts were read, but merging no longer shortens the answers, which come to { $size } characters.
request-for = The request for { $part }
still-asking = The child gave no answer. After being shown more { $served } { $served ->
        [one] time
       *[other] times
    }, it still asked for: { $entries }.
after-fallback = After { $passed_over }, { $model }

## Material

empty-entry = An entry is empty.
search-empty = The text after grep: is empty.
search-too-long = The text after grep: is too long.
scope-too-large = Nothing was sent: that is too much to search, at over { $limit }.
bad-range = { $typed } is not a valid line range.
bad-exclusion = A pattern after ! is not valid: { $error }.
nothing-left = No file is left: an entry that starts with ! only leaves files out.
not-a-scope = { $typed } is not a path, a folder or a glob.
too-many-matches = { $typed } matches more than { $max } files.
no-line = { $typed } matches no line.
no-such-file = { $name } does not exist.
bad-glob = { $typed } is not a valid glob: { $error }.
unreadable-folder = The folder { $folder } cannot be read: { $error }.
no-match = { $typed } matches no file.
only-skipped = { $typed } matches only { $skipped } { $skipped ->
        [one] file
       *[other] files
    } that cannot be attached this way.
workspace-missing = The workspace { $root } is not a folder.
is-credential = { $name } is a credential file.
is-private-key = { $name } holds a private key.
is-special = { $name } is not a regular file.
is-binary = { $name } is not text: it holds NUL bytes.
is-not-utf8 = { $name } is not UTF-8 text (see line { $line }).
is-too-short = { $name } has { $lines } { $lines ->
        [one] line
       *[other] lines
    }, so a range cannot start at line { $wanted }.
is-too-much = { $name } takes the material past { $max } characters, the most for one call.
is-unreadable = { $name } cannot be read: { $error }.
bad-path = { $typed } { $cause }.
is-outside = is outside the workspace
is-broken-link = leads through a broken link
is-in-git = is inside git's own files

## Drafts

is-not-one-path = is not one path
is-odd-name = is not a plain file name
is-nested-target = and another target cannot both be files
names-no-file = names no file
is-folder = is a folder
is-credential-target = is a credential file, which a draft never reads or writes
is-drafts-folder = is where drafts are kept
is-inside-file = would be inside a file
is-range-of-nothing = is a range of a file that does not exist
is-too-long = has more than { $max } characters
is-past-end = starts past the end of the file, which has { $lines } { $lines ->
        [one] line
       *[other] lines
    }
read-only = This session is read-only, so a draft could not be written.
gave-up = Nothing landed after { $rounds } { $rounds ->
        [one] round
       *[other] rounds
    }.
empty-check = An entry of `checks` is empty.
checks-need-git = `checks` needs a git repository, and { $root } is not part of one.
checks-blind = Nothing landed, because the checks prove nothing: they pass even when the files to write are deliberately broken. Your files are untouched.
checks-cannot-run = Nothing landed, because the checks cannot run whatever the draft holds.
target-changed = { $name } changed while the draft was being written, so nothing landed.
no-tool = A draft is written with your own tools, and you have no { $tool } tool.
writing = Writing { $name }
draft-needs-shell = This draft needs a bash or pwsh tool that reports exit codes, and you have none.
no-place-for-copy = Your shell found no place for the copy in which checks run.
copy-failed = The repository could not be copied to { $folder }: { $cause }.
cannot-copy = Checks run in a copy of the repository, and { $folder } { $cause }.
drafts-folder-unusable = { $folder } is where drafts are kept, and it is not a plain folder.
state-unwritable = Drafts keep their records in { $folder }: { $error }.
tool-refused = Your { $tool } tool refused: { $words }.
tool-needs-approval = Your { $tool } tool needs the user's approval, and DSH cannot ask between turns.
no-shell = You have no bash or pwsh tool that reports exit codes.
