row-call = Tabbit
row-notice = Tabbit 汇报
row-open = 未了结的委派
row-unnamed = 委派
row-running = { $label }：{ $step }
row-sent = { $label } 已转到后台
row-answered = { $label } 已完成
row-stopped = { $label } 已停止
row-interrupted = { $label } 因重启而中断
row-failed = { $label } 失败：{ $cause }
row-check-failed = { $label } 失败：{ $cause }草稿未通过 { $command }
row-landed = { $label } 已写入：{ $files ->
        [0] 没有文件改动
       *[other] 改动 { $files } 个文件
    }，{ $checks ->
        [0] 未经检查
       *[other] 通过 { $checks } 项检查
    }
row-task = 任务
row-told = 主代理收到的内容
row-cause = 失败原因
row-inspect = 查看详情

step-asking = 正在等待回答
step-command = 正在运行 { $command }
step-reading = 已读完 { $done }/{ $total } 个分段
step-merging = { $total ->
        [1] 正在合并回答
       *[other] 正在合并回答，已完成 { $done }/{ $total } 组
    }
step-exploring = 正在探索，第 { $request } 次请求（最多 { $most } 次）
step-writing = { $round ->
        [1] 正在起草
       *[other] 正在修正草稿，第 { $round }/{ $most } 轮
    }
step-proving = 正在用故意破坏的文件试验各项检查
step-checking = 正在副本中检查草稿
step-check = 第 { $number }/{ $total } 项检查，{ $command }
step-landing = 正在写入文件

draft-not-written = 以下草稿没有写入：
draft-new = 新文件
draft-left-out = 另有 { $lines } 行改动未显示。
draft-copy = 复制
draft-copied = 已复制

check-passed = 通过
check-blind = 通过，但文件被破坏时也能通过
check-failed = 未通过，退出码 { $code }
check-timed-out = 超时
check-killed = 被终止
check-not-run = 未运行
