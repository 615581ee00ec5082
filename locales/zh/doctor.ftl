ready =
    { $warnings ->
        [0] 已就绪
       *[other] 已就绪，有 { $warnings } 项警告
    }
not-confirmed = 尚未确认可用
not-ready = 未就绪：有 { $problems } 个问题
at-gateway = { " " }· 网关 { $url }
badge-ok = 正常
badge-warn = 警告
badge-fail = 失败
fix-line = 解决方法：{ $fix }
where-settings-are = 这些设置位于“设置 → 插件 → Tabbit Brain”。
check-title =
    { $name ->
        [plugin] 插件
        [settings] 设置
        [gateway] 网关
        [key] 密钥
        [model] 模型
        [fallbacks] 后备
        [preset] 预设
        [answer] 回答
       *[other] { $name }
    }
try-it =
    如需确认，请{ READER() ->
        [card] 点击“提问测试”
       *[other] 发送测试问题：/tabbit doctor --ask
    }。

registered = 提供方“{ $name }”和设置“tabbit-brain”均已注册。
settings-unregistered = 提供方“{ $name }”已注册，但设置“tabbit-brain”未注册。
name-the-row = 请把插件配置行的 id 设为 tabbit-brain。
provider-unregistered = 提供方“{ $name }”未注册。
restart-dsh = 请重启 DSH。
settings-valid = 所有设置均有效。
runs-through-dsh = 子代理通过 DSH 在 { $route } 上运行，不使用网关。
only-dsh-knows = 只有 DSH 知道它有哪些提供方：请在 DSH 中运行 /tabbit doctor。

gateway-state =
    { $url } 上的网关{ $state ->
        [up] 正在运行
        [loading] 正在加载
       *[down] 未运行
    }{ $launched }。
launched-by-us = （由本插件启动，进程 { $pid }）
wait-for-loading = 请等模型加载完成后再检查。
will-launch = 委派时会启动它；其启动命令和模型尚未测试。
is-website = { $url } 返回的是网页，而不是模型列表。
lists-nothing = { $url } 有服务响应，但未列出模型，可能不是兼容 OpenAI 的接口。
list-never-came = { $url } 的端口已打开，但没有返回模型列表。
gateway-kind = 网关类型：{ $name }{ $context }。
unknown-kind = 未知
with-context = ，上下文为 { $tokens } 个 token
with-assumed-context = ；模型加载之前，其上下文按 { $tokens } 个 token 计
limits = 输入上限：{ $limit }{ $limit_origin }。并发请求数：{ $at_once }{ $at_once_origin }。
no-limit = 不限
characters = { $count } 个字符
your-setting = （你的设置）
key-is-set = { $key }已设置。
key-is-not-set = { $key }未设置，因此不发送密钥。

model-listed = 网关列出了 { $count } 个模型，其中有 { $model }。
model-unlisted = 网关未列出模型，因此 { $model } 未经测试。
model-perhaps = { $model } 不在列表中，但该网关或许能提供它。
choose-model = 请把{ SETTING("agentModel") }设为其中之一。
choose-model-perhaps = 请把{ SETTING("agentModel") }设为其中之一，例如 { $model }。
shorten-persona = 请缩短预设的人设。
built-in = { $id }（内置）
preset-room = 预设 { $preset }：{ $limit } 个字符中有 { $room } 个可用于任务。
preset-unlimited = 预设 { $preset }：任务大小不受限制。

questions-need-gateway = 测试问题只会发给网关。
delegate-in-dsh = 请在 DSH 中委派一个任务。
answered = { $model } 用 { $seconds } 秒回答了测试问题：“{ $reply }”
odd-reply = 测试问题只要求回答“ready”，这段回复像是网关自己的提示。请照它说的处理后再测试。

command-description = 查看 subagent_tabbit 的工作情况，并检查其网关
command-usage = 用法：/tabbit { $usage }
children-run-on = 子代理在 { $route } 上运行，使用预设 { $preset }。
children-bypass = 子代理在 { $route } 上运行，不经过网关，使用预设 { $preset }。
gateway-lists = { $url } 上的网关列出了 { $count } 个模型。
in-use = { $model }（使用中）
wants-key = 它需要有效的“API 密钥”。
under-way = { $running } 项运行中，{ $queued } 项排队中。
no-delegations = DSH 启动以来还没有委派。
totals = DSH 启动以来：完成 { $done } 项，被拒绝、失败或停止 { $not_done } 项；网关请求 { $requests } 次。
spared = 主代理少读了 { $read } 个字符，少写了 { $written } 个字符。
open-heading = 进行中：
ended-heading = 最近的委派：
entry-preset = 预设 { $preset }
entry-cost = { $chars } 个字符 · { $requests } 次请求
entry-time = { $seconds } 秒
entry-running = 运行中
entry-queued = 排队中
entry-answered = 已回答
entry-landed = 已写入
entry-handed-over = 已交给 DSH 自带的子代理
entry-stopped = 已停止
entry-refused = 被拒绝：{ $cause }
entry-failed = 失败：{ $cause }
