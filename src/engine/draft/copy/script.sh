set -e

# copy FROM TO, with the names as input. A file that has vanished or cannot be read is left out.
copy() {
  mkdir -p "$2"
  { printf './\0'; base64 -d; } | tar -C "$1" -cf - --no-recursion --null -T - 2>/dev/null | tar -C "$2" -xpof -
}

# put FILE, with its text as input.
put() {
  mkdir -p "${1%/*}"
  [ ! -e "$1" ] || chmod u+w "$1"
  base64 -d > "$1"
}

# splice FROM TO [START END TEXT]...
splice() {
  local from=$1 to=$2 done=0
  shift 2
  chmod u+w "$to"
  while [ $# -gt 0 ]; do
    head -c "$1" "$from" | tail -c "+$((done + 1))"
    printf %s "$3"
    done=$2
    shift 3
  done > "$to"
  tail -c "+$((done + 1))" "$from" >> "$to"
}

