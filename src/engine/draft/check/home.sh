[ -e "$repository/.git" ] || { echo "$repository is out of its sight" >&2; exit 1; }
for base in "${TMPDIR:-/tmp}" /tmp /var/tmp; do
  base=$(cd "$base" 2>/dev/null && pwd -P) || continue
  case $base/ in */.* | "$repository"/*) continue ;; esac
  mkdir -m 700 "$base/$name" || continue
  printf '%s\n' "$base/$name" "${VIRTUAL_ENV:+$VIRTUAL_ENV/bin}" "${PATH//:/$'\n'}"
  exit
done
exit 1
