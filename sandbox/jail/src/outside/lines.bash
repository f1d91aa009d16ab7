# shellcheck shell=bash
# Before each command, keeps the script's line in the limit on file locks. The kernel ignores
# that limit, children inherit it, and the tracer can read it without stopping anyone.
# A sourced file keeps the line that sourced it. The last argument keeps $_ as it was.
# With its stderr closed, the trap stays out of what `set -x` prints.
#
# It makes a builtin 30 times slower. So after 3,000 commands it takes itself away, and leaves a
# number that tells the tracer to look into the shell's memory instead: see tracer/lines.rs.
# It also goes before the script sets what it would disturb: under -T, a function's RETURN trap
# would fire in each function that it calls.
unset BASH_ENV
set -T
# An array, which `set -a` cannot export.
_lgtmit=(3000)
trap '{ case $((_lgtmit--)):$BASH_COMMAND in 0:* | *trap*RETURN* | *trap*DEBUG* | *:set\ -*T* | *functrace*) _lgtmit=$_; builtin trap - DEBUG; builtin set +T; builtin ulimit -Sx 2000000000 -- "$_lgtmit" ;; *) case ${BASH_SOURCE-} in /dev/fd/63 | /tmp/.script/install.sh) builtin ulimit -Sx "$LINENO" -- "$_" ;; */*) ;; *) builtin ulimit -Sx "$LINENO" -- "$_" ;; esac ;; esac; } 2>&-' DEBUG
