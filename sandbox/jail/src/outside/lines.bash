# shellcheck shell=bash
# Before each command, keeps the script's line in the limit on file locks. The kernel ignores
# that limit, children inherit it, and the tracer can read it without stopping anyone.
# A sourced file keeps the line that sourced it. The last argument keeps $_ as it was.
# With its stderr closed, the trap stays out of what `set -x` prints.
unset BASH_ENV
set -T
trap '{ case ${BASH_SOURCE-} in /dev/fd/63 | /tmp/.script/install.sh) builtin ulimit -Sx "$LINENO" -- "$_" ;; */*) ;; *) builtin ulimit -Sx "$LINENO" -- "$_" ;; esac; } 2>&-' DEBUG
