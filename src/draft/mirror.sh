set -e
git -c clone.defaultRemoteName=origin clone -q --mirror --shared --template= -c core.hooksPath=.git/no-hooks -c core.fsmonitor=false "$top" "$tree/.git"
git config -f "$tree/.git/config" core.bare false
git config -f "$tree/.git/config" --remove-section remote.origin
real=$(git -C "$top" rev-parse --absolute-git-dir)
for index in "$real"/index "$real"/sharedindex.*; do
  [ ! -f "$index" ] || cp -p "$index" "$tree/.git/"
done
cd "$top"
tar -cf - --no-recursion --null -T "$tree.copy" | (cd "$tree" && tar -xpof -)
cd "$tree"
while IFS= read -r -d '' place; do
  targets=()
  while IFS= read -r -d '' target && [ "$target" ]; do targets+=("$target"); done
  ln -s -- "${targets[@]}" "$place"
done < "$tree.link"
