### What a gateway did, and the next step. `$said` ends a sentence, with the gateway's own words if it gave any.

said = : "{ $words }".
said-nothing = .

## Reaching it

no-gateway = No gateway is running at { $url }.
start-gateway = Start it, or { $remedy }. If it is elsewhere, change { SETTING("gatewayUrl") }.
remedy-set-both = set { SETTING("gatewayAutoStart") } and { SETTING("gatewayStartCommand") }
remedy-turn-on = turn on { SETTING("gatewayAutoStart") }
remedy-set-command = set { SETTING("gatewayStartCommand") }
remedy-launch =
    { READER() ->
        [card] have “Test with a question” start it
        [command] have /tabbit doctor --ask start it
       *[other] run `dsh-tabbit-brain gateway start`
    }
gateway-obstructed = The gateway at { $url } cannot be reached: { $cause }.
check-address = Check the scheme, host and port in { SETTING("gatewayUrl") }, and that the gateway stays up.
check-api = Check that { SETTING("gatewayUrl") } is an OpenAI-compatible API.

## Launching it

launch-stopped = The gateway for { $url } was stopped before it answered.
launch-again = Try again to start it afresh.
launch-exited = The start command for { $url } ended with { $status }.
exit-code = exit code { $code }
correct-start-command = Correct { SETTING("gatewayStartCommand") } or { SETTING("gatewayStartCwd") }.
launch-timed-out = The gateway was launched but did not answer at { $url } within { $ms } ms.
launch-still-running =
    { READER() ->
        [card] It is still running as process { $pid }.
        [command] It is still running as process { $pid }.
       *[other] It is still running as process { $pid }; `dsh-tabbit-brain gateway stop` ends it.
    }
check-start-port = Check that { SETTING("gatewayStartCommand") } serves the port in { SETTING("gatewayUrl") }, or raise { SETTING("gatewayStartTimeoutMs") }.
launch-output =
    The end of its output, from { $log }:
    { $tail }
launch-printed-nothing = It printed nothing.
launch-unwritable = The gateway was not launched: { $folder } cannot be written ({ $error }).
set-state-folder = Set DSH_TABBIT_BRAIN_STATE to a folder that you can write to.
launch-failed = The start command could not be run in { $folder }: { $error }.
start-folder-is-file = The gateway cannot be launched: its folder { $folder } is a file.
start-folder-missing = The gateway cannot be launched: its folder { $folder } does not exist.

## Replies that are no answer

gateway-silent = The gateway at { $url } was silent for { $ms } ms.
raise-timeout = If the model needs longer to think, raise { SETTING("requestTimeoutMs") }.
gateway-broke-off = The gateway at { $url } broke off before the answer was complete{ $cause }.
retry-or-check-log = Try again. If it happens again, check the gateway's log or change { SETTING("agentModel") }.
gateway-cut-input = The gateway at { $url } cut the request to { $tokens } tokens, so its answer was discarded.
model-declined = The gateway at { $url } says that the model declined the task{ $said }
reword-task = Reword the task, or change { SETTING("agentModel") }.
gateway-empty = The gateway at { $url } gave an empty answer.
retry-or-change-model = Try again, or change { SETTING("agentModel") }.
sign-in = A Tabbit gateway does this when its sign-in has expired: sign in to Tabbit again, renew the gateway's cookie and restart it.
sign-in-or-check-model = { sign-in } Otherwise check { SETTING("agentModel") }.
gateway-only-reasoning = The gateway at { $url } gave reasoning but an empty answer.
retry-smaller = Try again with a smaller task, or change { SETTING("agentModel") }.
gateway-token-limit = The gateway at { $url } stopped at the model's token limit.
ask-shorter-or-raise-limit = Ask for a shorter answer, raise the gateway's own limit, or change { SETTING("agentModel") }.
gateway-stopped-early = The gateway at { $url } ended the answer early, with the finish reason{ $said }
gateway-foreign = The gateway at { $url } sent something that is not a chat completion{ $said }
gateway-runaway = The gateway at { $url } sent a runaway reply: the limit is { $mebibytes } MiB of text.
ask-shorter = Ask for a shorter answer, or change { SETTING("agentModel") }.

## Refusals

gateway-answered = The gateway at { $url } answered HTTP { $status }{ $code }{ $said }
gateway-reported = The gateway at { $url } reported an error{ $code }{ $said }
error-code = { " " }(code { $code })
asks-to-wait = It asks to wait { $seconds } s.
remedy-declined = Code 492 means that the quota is spent, the input is too long or the model is not allowed. Do not send it again as it is: wait for quota, lower { SETTING("inputLimitChars") }, change { SETTING("agentModel") } or set { SETTING("fallbackModels") }.
remedy-outdated = Code 493 means that the gateway is out of date. Update it.
remedy-loading = Try again when the model has loaded, or raise { SETTING("gatewayStartTimeoutMs") }.
remedy-busy = Try again later, or lower { SETTING("maxConcurrency") }.
remedy-quota = Its quota is spent. Wait or top it up, or name other models in { SETTING("fallbackModels") }.
remedy-context = Send less, or give the model a larger context: OLLAMA_CONTEXT_LENGTH for Ollama, -c for llama.cpp. A lower { SETTING("inputLimitChars") } makes a split's parts smaller.
remedy-too-long = Send less, and lower { SETTING("inputLimitChars") } to what this gateway takes.
remedy-sign-in = { sign-in } If it is the gateway that wants a key, set { $key }.
remedy-wrong-key =
    { READER() ->
        [card] Enter the right key in { $key }, and save.
        [command] Enter the right key in { $key }, and save.
       *[other] Correct the key in { $key }, or name another in gatewayApiKeyEnv.
    }
remedy-no-key =
    { READER() ->
        [card] No key was sent. Enter it in { $key }, and save.
        [command] No key was sent. Enter it in { $key }, and save.
       *[other] No key was sent. Set { $key }, or name another in gatewayApiKeyEnv.
    }
remedy-model = Set { SETTING("agentModel") } to a name from { model-list }.
remedy-moved = It was not followed. If you trust its target, put that in { SETTING("gatewayUrl") }.
remedy-path = Check { SETTING("gatewayUrl") }: requests go to { $url }.
remedy-other = Check the gateway's log, then try again or change { SETTING("agentModel") }.

## Keys and models

key-place =
    { READER() ->
        [card] “API key”
        [command] “API key”
       *[other] { $name }
    }
key-unsendable = The key in { $key } holds a line break or a character outside ASCII.
key-alone = Set { $key } to the key alone.
model-list =
    { READER() ->
        [card] the menu beside that field
        [command] /tabbit models
       *[other] `dsh-tabbit-brain models`
    }
no-such-model = The gateway has no model "{ $model }". It lists: { $names }{ $more ->
        [0] .
       *[other] { " " }and { $more } more{ READER() ->
            [card] .
           *[other] , which { model-list } prints.
        }
    }
gateway-damages-code = Nothing was sent: the gateway is { $name }, which deletes blank lines and all between < and > from the code that it is given.
