### The settings card. The settings' own labels are in settings.json.

title = Tabbit Brain
summary = A child agent that only thinks, on your local gateway.
unreachable = dsh-tabbit-brain: The card cannot reach the plugin. DSH's output or log says why. ({ $error })
read-only = These settings cannot be changed from this page.

## Fields

more = More settings
models = The gateway's models
automatic = Automatic
overridden = Overridden
reset = Reset to default
remove = Remove
in-row = It is in the plugin's row: change it in cordis.patch.yml.
choice-off = Off
choice-standard = Standard
choice-aggressive = Aggressive
key = API key
key-set = Set
key-unset = Not set
key-removed = Removed on saving
key-hint = Only if the gateway wants one. It is kept in DSH's credentials as { $name }, and never shown again. Leave it blank to keep the current key.
key-locked = DSH cannot store this key. Set or change { $name } in the environment that DSH starts in.

## Saving

unsaved = Unsaved
discard = Discard
save = Save
saved = Saved.
invalid = Not saved. Correct the marked settings first.
refused = DSH did not store the change. Reload the page and try again.
not-saved = Not saved: { $error }

## The gateway

state-checking = Looking for the gateway…
state-up = Gateway is up
state-loading = Gateway is loading
state-down = Gateway is down
state-locked = Gateway wants a valid API key
state-unconfirmed = Something answers, but lists no models
state-unknown = Gateway not checked
launched = { $url } · process { $pid }
test = Test connection
ask = Test with a question
test-hint = Only a question uses quota, or starts the gateway on demand.
save-first = The tests use the saved settings and key. Save or discard your changes first.
testing = Testing…
not-tested = The test could not be run: { $error }
readiness-ready = Ready to delegate.
readiness-unconfirmed = Not confirmed.
readiness-not-ready = Not ready to delegate.
verdict-ok = OK
verdict-warn = Warning
verdict-fail = Failed
fix = Fix:{ " " }
