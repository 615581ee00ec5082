_parses() { "$BASH" -n -O extglob -c "$1"; }
_error=$(_parses "$_check" 2>&1) || { printf '%s\n' "$_malformed" "$_error" >&2; exit 126; }
cd "$_folder" || exit 126
unset OLDPWD
exec </dev/null

# Each variable that names a copied folder, as PATH does with an active environment, now names the copy.
for _name in $(compgen -e); do
  _rest=${!_name}: _value=
  while [ "$_rest" ]; do
    _item=${_rest%%:*} _rest=${_rest#*:}
    _real=$_item
    for ((_at = 0; _at < ${#_moves[@]}; _at += 2)); do
      case $_item/ in "${_moves[_at]}"/*) _item=${_moves[_at + 1]}${_item#"${_moves[_at]}"}; break ;; esac
    done
    # Programs that were too large to copy are still to be found.
    [ $_name != PATH ] || [ -e "$_item" ] || [ ! -e "$_real" ] || _item=$_real
    _value+=$_item:
  done
  [ "$_value" = "${!_name}:" ] || export "$_name=${_value%:}"
done
[ -z "$_python" ] || export PYTHONPATH=$_python${PYTHONPATH:+:$PYTHONPATH} UV_NO_SYNC=1
# Virtual environments are copied. Any other that pip would change is the user's own.
export PIP_REQUIRE_VIRTUALENV=1

# These two stop reading early, which would end the command before them ahead of its verdict. So the rest is read too.
_read_all() {
  local status=0 word
  command "$@" || status=$?
  for word in "${@:2}"; do [ ! -e "$word" ] || return $status; done
  [ ! -p /dev/stdin ] || command head -c 100000000 >/dev/null
  return $status
}
head() { _read_all head "$@" || return; }
grep() { _read_all grep "$@" || return; }

# As with set -e, any failure ends the check, except that of a writer whose reader had had enough (141, SIGPIPE).
_failed() {
  local code
  # A file that the check sources, such as nvm.sh, keeps its own rules.
  [ -z "$2" ] || [ "$2" = "${BASH_SOURCE[0]-}" ] || return 0
  for code in "${@:3}"; do [ $code = 0 ] || [ $code = 141 ] || exit $1; done
  [ $code = 0 ] && [ $1 = 141 ] || exit $1
  _excused=$1
}
# set -e overlooks `a && b` and `! a`, so the status of each line is looked at as well.
_line_ended() { [ $1 = 0 ] || [ $1 = "$_excused" ] || exit $1; _excused=; }
_rest=$_check _lines= _script= _excused=
while [ "$_rest" ]; do
  _lines+=${_rest%%$'\n'*}$'\n' _rest=${_rest#*$'\n'}
  # A command goes on after a backslash, while it does not parse, and in a here-document, where a stray bracket does.
  if [ "$_rest" ] && { [[ $_lines == *\\$'\n' ]] || ! _parses "$_lines" || _parses "$_lines)"; } 2>/dev/null; then continue; fi
  _script+=$_lines$'{ _line_ended $?; } 2>/dev/null\n' _lines=
done
set -E -o pipefail
trap '{ _failed $? "${BASH_SOURCE[0]-}" "${PIPESTATUS[@]}"; } 2>/dev/null' ERR
eval "$_script"
