bad-setting =
    { READER() ->
        [card] { SETTING($name) }必须是{ $expected }，不能是{ $given }。
       *[other] 设置项{ SETTING($name) }必须是{ $expected }，不能是{ $given }。
    }
setting-example =
    { READER() ->
        [card] 例如：{ $typed }
        [command] 例如：{ $typed }
       *[other] 例如：{ $name }: { $yaml }
    }
expected-text = 文本
expected-name = 单行名称
expected-names = 名称列表，或用逗号分隔的名称
expected-variable = 凭据或环境变量的名称
expected-url = 以 http 或 https 开头的地址
expected-boolean = 开或关（true 或 false）
expected-integer = 从 { $min } 到 { $max } 的整数
expected-choice = 以下之一：{ $choices }
given-value = { " " }{ $value }
given-collection = 列表或映射
given-key = 密钥本身
given-private-url = 带密码或查询参数的地址
settings-not-a-map = tabbit-brain 的设置必须是“名称: 值”的映射。
unknown-setting = 没有名为 { $name } 的设置项。
did-you-mean-setting = 是否想写{ SETTING($name) }？
the-settings-are =
    { READER() ->
        [card] 请将其移除。
        [command] 请在插件的设置卡片上将其移除。
       *[other] 可用的设置项：{ $names }。
    }
correct-setting = 请修正{ SETTING($name) }。
provider-name-taken = DSH 已有名为“{ $name }”的子代理提供方。
choose-provider-name = 请把{ SETTING("providerName") }改成别的名称，例如 tabbit。
no-model-provider = DSH 没有名为“{ $name }”的模型提供方。
choose-model-provider = 请把{ SETTING("agentProvider") }设为 { $alias }（使用网关），或以下之一：{ $known }。

no-preset = 没有名为“{ $name }”的预设。
several-presets = 有多个预设名为“{ $name }”，请改用其 ID。
the-presets-are = 现有预设：{ $known }。
choose-preset = 请把{ SETTING("presetId") }设为其中之一。
broken-preset = 预设“{ $id }”已损坏：{ $reason }。
fix-preset = 请修正 { $place }。
preset-row = 该预设的配置行
preset-is-not-rows = 它不是由各自带有 name 的配置行组成的列表
persona-is-code = 其人设是代码而非文本
persona-is-empty = 其人设行没有 text 或 prefix
