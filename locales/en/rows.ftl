# Delegations in the conversation. $label is the caller's description of one.

row-call = Tabbit
row-notice = Tabbit report
row-open = Open delegations
row-unnamed = Delegation
row-running = { $label }: { $step }
row-sent = { $label } was sent to the background
row-answered = { $label } finished
row-stopped = { $label } was stopped
row-interrupted = { $label } was interrupted by a restart
row-failed = { $label } failed: { $cause }
row-check-failed = { $label } failed: { $cause } The draft did not pass { $command }
row-landed = { $label } landed: { $files ->
        [0] no file
        [one] 1 file
       *[other] { $files } files
    } changed, { $checks ->
        [0] unchecked
        [one] 1 check passed
       *[other] { $checks } checks passed
    }
row-task = Task
row-told = What the agent was told
row-cause = What went wrong
row-inspect = Inspect

step-asking = waiting for the answer
step-command = running { $command }
step-reading = { $done } of { $total } parts read
step-merging = { $total ->
        [one] merging the answers
       *[other] merging the answers, { $done } of { $total } groups done
    }
step-exploring = exploring, request { $request } of at most { $most }
step-writing = { $round ->
        [1] writing the draft
       *[other] repairing the draft, round { $round } of { $most }
    }
step-proving = trying the checks on broken files
step-checking = checking the draft in a copy
step-check = check { $number } of { $total }, { $command }
step-landing = writing the files

draft-not-written = This draft did not land:
draft-new = new
draft-left-out = { $lines ->
        [one] 1 more changed line is
       *[other] { $lines } more changed lines are
    } not shown.
draft-copy = Copy
draft-copied = Copied

check-passed = Passed
check-blind = Passed, but passes on broken files too
check-failed = Failed with exit code { $code }
check-timed-out = Timed out
check-killed = Killed
check-not-run = Not run
