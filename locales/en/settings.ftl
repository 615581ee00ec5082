### Settings and presets that cannot be used.

bad-setting =
    { READER() ->
        [card] { SETTING($name) } must be { $expected }, not { $given }.
       *[other] The tabbit-brain setting { SETTING($name) } must be { $expected }, not { $given }.
    }
setting-example =
    { READER() ->
        [card] Example: { $typed }
        [command] Example: { $typed }
       *[other] Example: { $name }: { $yaml }
    }
expected-text = text
expected-name = a name on one line
expected-names = a list of names, or names with commas
expected-variable = the name of a credential or an environment variable
expected-url = an http or https address
expected-boolean = true or false
expected-integer = a whole number from { $min } to { $max }
expected-choice = one of { $choices }
given-value = { $value }
given-collection = a list or a map
given-key = the key itself
given-private-url = one that holds a password or a query
settings-not-a-map = The tabbit-brain settings must be a map of names to values.
unknown-setting = tabbit-brain has no setting named { $name }.
did-you-mean-setting = Did you mean { SETTING($name) }?
the-settings-are =
    { READER() ->
        [card] Remove it.
        [command] Remove it on the plugin's card.
       *[other] The settings are { $names }.
    }
correct-setting = Correct { SETTING($name) }.
provider-name-taken = DSH already has a subagent provider named "{ $name }".
choose-provider-name = Give { SETTING("providerName") } another value, such as tabbit.
no-model-provider = DSH has no model provider "{ $name }".
choose-model-provider = Set { SETTING("agentProvider") } to { $alias } for the gateway, or to one of: { $known }.

## Presets

no-preset = There is no preset "{ $name }".
several-presets = Several presets are named "{ $name }"; give the id.
the-presets-are = The presets are: { $known }.
choose-preset = Set { SETTING("presetId") } to one of them.
broken-preset = The preset "{ $id }" is broken: { $reason }.
fix-preset = Fix { $place }.
preset-row = the preset's row
preset-is-not-rows = it is not a list of rows that each have a name
persona-is-code = its persona is code, not text
persona-is-empty = its persona row has no text or prefix
