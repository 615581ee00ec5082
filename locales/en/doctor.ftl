### The doctor and /tabbit.

ready =
    { $warnings ->
        [0] Ready
        [one] Ready, with 1 warning
       *[other] Ready, with { $warnings } warnings
    }
not-confirmed = Not confirmed
not-ready =
    { $problems ->
        [one] Not ready: 1 problem
       *[other] Not ready: { $problems } problems
    }
at-gateway = { " " }· gateway { $url }
badge-ok = ok
badge-warn = warn
badge-fail = FAIL
fix-line = Fix: { $fix }
where-settings-are = The settings are under Settings → Plugins → Tabbit Brain.
check-title =
    { $name ->
        [plugin] Plugin
        [settings] Settings
        [gateway] Gateway
        [key] Key
        [model] Model
        [fallbacks] Fallbacks
        [preset] Preset
        [answer] Answer
       *[other] { $name }
    }
try-it =
    To be sure, { READER() ->
        [card] press “Test with a question”
        [command] send a test question: /tabbit doctor --ask
       *[other] send a test question: doctor --ask
    }.

## The plugin

registered = The provider "{ $name }" is registered. The settings "tabbit-brain" are registered.
settings-unregistered = The provider "{ $name }" is registered. The settings "tabbit-brain" are not registered.
name-the-row = Give the plugin's row the id tabbit-brain.
provider-unregistered = The provider "{ $name }" is not registered.
restart-dsh = Restart DSH.
settings-valid = Every setting is valid.
runs-through-dsh = Children run on { $route }, through DSH. The gateway is not used.
only-dsh-knows = Only DSH knows its providers: run /tabbit doctor there.

## The gateway

gateway-state =
    The gateway at { $url } is { $state ->
        [up] up
        [loading] loading
       *[down] down
    }{ $launched }.
launched-by-us = { " " }(launched by this plugin, process { $pid })
wait-for-loading = Check again when it has loaded its model.
will-launch = A delegation will launch it; its start command and model are untested.
is-website = What answers at { $url } sends a web page in place of a list of models.
lists-nothing = Something answers at { $url }, but lists no models, so it may not be an OpenAI-compatible API.
list-never-came = The port of { $url } is open, but no list of models came.
gateway-kind = It is { $name }{ $context }.
unknown-kind = of no kind that this plugin knows
with-context = , with a context of { $tokens } tokens
with-assumed-context = ; until the model is loaded, its context counts as { $tokens } tokens
limits = Input limit: { $limit }{ $limit_origin }. Requests at once: { $at_once }{ $at_once_origin }.
no-limit = none
characters = { $count } characters
your-setting = { " " }(your setting)
key-is-set = { $key } is set.
key-is-not-set = { $key } is not set, so no key is sent.

## The model and the preset

model-listed =
    { $model } is in the gateway's list of { $count } { $count ->
        [one] model
       *[other] models
    }.
model-unlisted = The gateway lists no models, so { $model } is untested.
model-perhaps = { $model } is not listed, but this gateway may serve it.
choose-model = Set { SETTING("agentModel") } to one of those.
choose-model-perhaps = Set { SETTING("agentModel") } to one of those, perhaps { $model }.
shorten-persona = Shorten the preset's persona.
built-in = { $id } (built in)
preset-room = { $preset } leaves { $room } of { $limit } characters for a task.
preset-unlimited = { $preset } is in use, with no limit on a task's size.

## The test question

questions-need-gateway = Test questions go only to the gateway.
delegate-in-dsh = Delegate a task in DSH.
answered = { $model } answered a test question in { $seconds } s: "{ $reply }"
odd-reply = It was asked for the one word "ready", so that reads like a notice from the gateway. Do as it says, and test again.

## /tabbit

command-description = Show what subagent_tabbit is doing, and check its gateway
command-usage = Usage: /tabbit { $usage }
children-run-on = Children run on { $route }, with the preset { $preset }.
children-bypass = Children run on { $route }, not on the gateway, with the preset { $preset }.
gateway-lists =
    The gateway at { $url } lists { $count } { $count ->
        [one] model
       *[other] models
    }.
in-use = { $model } (in use)
wants-key = It wants a valid “API key”.
under-way = { $running } running, { $queued } queued.
no-delegations = No delegations since DSH started.
totals =
    Since DSH started: { $done } finished, { $not_done } refused, failed or stopped; { $requests } gateway { $requests ->
        [one] request
       *[other] requests
    }.
spared = The main agent did not have to read { $read } characters, or to write { $written }.
open-heading = Under way:
ended-heading = Latest delegations:
entry-preset = preset { $preset }
entry-cost =
    { $chars } chars · { $requests } { $requests ->
        [one] request
       *[other] requests
    }
entry-time = { $seconds } s
entry-running = running
entry-queued = queued
entry-answered = answered
entry-landed = landed
entry-handed-over = handed to one of DSH's own subagents
entry-stopped = stopped
entry-refused = refused: { $cause }
entry-failed = failed: { $cause }
