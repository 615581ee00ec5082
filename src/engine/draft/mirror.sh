set -e
cd "$top"
own=$(git rev-parse --absolute-git-dir)
common=$(cd "$(git rev-parse --git-common-dir)" && pwd)
git -c clone.defaultRemoteName=origin clone -q --mirror --shared --template= -c core.hooksPath=.git/no-hooks "$top" "$tree/.git"
git config -f "$tree/.git/config" --remove-section remote.origin
git config -f "$tree/.git/config" include.path "$common/config"
printf '[core]\nbare = false\nhooksPath = .git/no-hooks\nfsmonitor = false\n' >> "$tree/.git/config"
for file in "$own"/index "$own"/sharedindex.* "$common"/info; do
  [ ! -e "$file" ] || cp -pRL "$file" "$tree/.git/"
done
tar -cf - --no-recursion --null -T "$tree.copy" | (cd "$tree" && tar -xpof -)
cd "$tree"
while IFS= read -r -d '' place; do
  targets=()
  while IFS= read -r -d '' target && [ "$target" ]; do targets+=("$target"); done
  ln -s -- "${targets[@]}" "$place"
done < "$tree.link"
