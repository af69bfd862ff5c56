# Completes sinkd's command line in fish.

# Whether the commands typed so far are exactly these.
function __sinkd_at
    set -l known @KNOWN@
    set -l at sinkd
    for word in (commandline -opc)[2..]
        contains -- "$at $word" $known; and set at "$at $word"
    end
    test "$at" = "$argv"
end

function __sinkd_jobs
    @LIST_JOBS@
end

complete -c sinkd -f
@COMPLETIONS@
