### Next steps that name the tool's parameters. Only a model or a terminal is shown them, so they have no translation.

choose-listed-model = Choose one of those, or leave { PARAMETER("model") } out.
shorten-prompt = Shorten { PARAMETER("prompt") }, or raise inputLimitChars.
move-material-to-files = Keep only the instructions in { PARAMETER("prompt") } and name the material in { PARAMETER("files") }, or raise inputLimitChars.
ask-for-less = Ask for a shorter answer in { PARAMETER("prompt") }, or name less in { PARAMETER("files") }.
attach-what-it-asked = Call again with those in { PARAMETER("files") }, or narrow { PARAMETER("prompt") }.
describe-secret = Secrets are never sent. Leave it out, and describe it in { PARAMETER("prompt") }.
correct-range = Correct the range in { PARAMETER("files") }.
name-fewer-files = Name fewer files in { PARAMETER("files") }, or line ranges of them.
work-in-a-folder = Work in a folder that exists, or put the text in { PARAMETER("prompt") }.
send-less-or-split = Send less, or pass { READER() ->
        [terminal] --split
       *[model] split: true
    } to have it read in parts.
