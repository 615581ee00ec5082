said = ：“{ $words }”。
said-nothing = 。

no-gateway = { $url } 上没有正在运行的网关。
start-gateway = 请启动网关，或{ $remedy }。若网关在别处，请修改{ SETTING("gatewayUrl") }。
remedy-set-both = 开启{ SETTING("gatewayAutoStart") }并填写{ SETTING("gatewayStartCommand") }
remedy-turn-on = 开启{ SETTING("gatewayAutoStart") }
remedy-set-command = 填写{ SETTING("gatewayStartCommand") }
remedy-launch =
    { READER() ->
        [card] 点击“提问测试”来启动它
       *[other] 用 /tabbit doctor --ask 启动它
    }
gateway-obstructed = 无法连接 { $url } 上的网关：{ $cause }。
check-address = 请检查{ SETTING("gatewayUrl") }中的协议、主机和端口，并确认网关没有退出。
check-api = 请确认{ SETTING("gatewayUrl") }指向兼容 OpenAI 的接口。

launch-stopped = { $url } 的网关在响应之前已被停止。
launch-again = 请重试，以重新启动它。
launch-exited = { $url } 的启动命令已退出（{ $status }）。
exit-code = 退出码 { $code }
correct-start-command = 请修正{ SETTING("gatewayStartCommand") }或{ SETTING("gatewayStartCwd") }。
launch-timed-out = 网关已启动，但 { $ms } 毫秒内未在 { $url } 响应。
launch-still-running = 它仍在运行，进程号为 { $pid }。
check-start-port = 请确认{ SETTING("gatewayStartCommand") }监听的是{ SETTING("gatewayUrl") }中的端口，或调大{ SETTING("gatewayStartTimeoutMs") }。
launch-output =
    其输出的末尾如下（来自 { $log }）：
    { $tail }
launch-printed-nothing = 它没有任何输出。
launch-unwritable = 网关未启动：无法写入 { $folder }（{ $error }）。
set-state-folder = 请把 DSH_TABBIT_BRAIN_STATE 设为可写入的文件夹。
launch-failed = 无法在 { $folder } 中运行启动命令：{ $error }。
start-folder-is-file = 无法启动网关：启动目录 { $folder } 是一个文件。
start-folder-missing = 无法启动网关：启动目录 { $folder } 不存在。

gateway-silent = { $url } 上的网关 { $ms } 毫秒内没有任何回应。
raise-timeout = 若模型需要更长的思考时间，请调大{ SETTING("requestTimeoutMs") }。
gateway-broke-off = { $url } 上的网关在回答完成前中断{ $cause }。
retry-or-check-log = 请重试。若再次发生，请查看网关日志或更换{ SETTING("agentModel") }。
gateway-cut-input = { $url } 上的网关把请求截断到 { $tokens } 个 token，其回答已被丢弃。
model-declined = { $url } 上的网关称模型拒绝了该任务{ $said }
reword-task = 请改写任务，或更换{ SETTING("agentModel") }。
gateway-empty = { $url } 上的网关返回了空回答。
retry-or-change-model = 请重试，或更换{ SETTING("agentModel") }。
sign-in = Tabbit 网关在登录过期时会这样：请重新登录 Tabbit，更新网关的 Cookie 并重启网关。
sign-in-or-check-model = { sign-in }否则请检查{ SETTING("agentModel") }。
gateway-only-reasoning = { $url } 上的网关只返回了推理过程，回答为空。
retry-smaller = 请缩小任务后重试，或更换{ SETTING("agentModel") }。
gateway-token-limit = { $url } 上的网关因达到模型的 token 上限而停止。
ask-shorter-or-raise-limit = 请要求更短的回答、调高网关自身的上限，或更换{ SETTING("agentModel") }。
gateway-stopped-early = { $url } 上的网关提前结束了回答，结束原因为{ $said }
gateway-foreign = { $url } 上的网关返回的不是对话补全结果{ $said }
gateway-runaway = { $url } 上的网关回复失控，超过了 { $mebibytes } MiB 的文本上限。
ask-shorter = 请要求更短的回答，或更换{ SETTING("agentModel") }。

gateway-answered = { $url } 上的网关返回 HTTP { $status }{ $code }{ $said }
gateway-reported = { $url } 上的网关报告了错误{ $code }{ $said }
error-code = （错误码 { $code }）
asks-to-wait = 它要求等待 { $seconds } 秒。
remedy-declined = 错误码 492 表示额度已用完、输入过长或无权使用该模型。请勿原样重发：可等待额度恢复、调小{ SETTING("inputLimitChars") }、更换{ SETTING("agentModel") }或填写{ SETTING("fallbackModels") }。
remedy-outdated = 错误码 493 表示网关版本过旧，请更新网关。
remedy-loading = 请等模型加载完成后重试，或调大{ SETTING("gatewayStartTimeoutMs") }。
remedy-busy = 请稍后重试，或调小{ SETTING("maxConcurrency") }。
remedy-quota = 额度已用完。请等待或充值，或在{ SETTING("fallbackModels") }中填写其他模型。
remedy-context = 请减少发送的内容，或加大模型的上下文：Ollama 用 OLLAMA_CONTEXT_LENGTH，llama.cpp 用 -c。调小{ SETTING("inputLimitChars") }可让分段更小。
remedy-too-long = 请减少发送的内容，并把{ SETTING("inputLimitChars") }调到该网关能接收的大小。
remedy-sign-in = { sign-in }若是网关本身需要密钥，请填写{ $key }。
remedy-wrong-key = 请在{ $key }中填入正确的密钥并保存。
remedy-no-key = 未发送密钥。请在{ $key }中填入密钥并保存。
remedy-model = 请把{ SETTING("agentModel") }设为{ model-list }中的名称。
remedy-moved = 插件没有跟随该重定向。若信任其目标，请把它填入{ SETTING("gatewayUrl") }。
remedy-path = 请检查{ SETTING("gatewayUrl") }：请求会发往 { $url }。
remedy-other = 请查看网关日志，然后重试或更换{ SETTING("agentModel") }。

key-place =
    { READER() ->
        [card] “API 密钥”
        [command] “API 密钥”
       *[other] { $name }
    }
key-unsendable = { $key }含有换行或非 ASCII 字符。
key-alone = 请在{ $key }中只填写密钥本身。
model-list =
    { READER() ->
        [card] 该字段旁的菜单
       *[other] { " " }/tabbit models{ " " }
    }
no-such-model = 网关没有模型“{ $model }”。它列出了：{ $names }{ $more ->
        [0] 。
       *[other] ，另有 { $more } 个。
    }
gateway-damages-code = 未发送任何内容：该网关是 { $name }，它会删除代码中的空行以及 < 与 > 之间的全部内容。
