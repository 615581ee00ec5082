for tree in "${trees[@]}"; do
  rm -rf -- "$tree" 2>/dev/null || { chmod -R u+rwx -- "$tree"; rm -rf -- "$tree"; } || exit
done
rmdir -- "${folders[@]}" 2>/dev/null || true
