#!/bin/bash
# Installs Netflix's models for this user, from $VMAFD_SHARED or else from Netflix's repository.
set -euo pipefail
source "$(dirname "$0")/env.sh"
url=${VMAFD_MODEL_URL:-https://raw.githubusercontent.com/Netflix/vmaf/f85a853692a8c730d0270cd733c8bb30b5b93b7c/model}
folder=${XDG_DATA_HOME:-$HOME/.local/share}/vmafd/models
mkdir -p "$folder"
draft=$folder/.draft.$$
trap 'rm -f "$draft"' EXIT

matches() { [[ -f $1 && $(sha256sum <"$1") == "$2"* ]]; }

while read -r sum path; do
  name=${path##*/}
  matches "$folder/$name" "$sum" && continue
  if matches "${VMAFD_SHARED:-}/models/$name" "$sum"; then
    cat "$VMAFD_SHARED/models/$name" >"$draft"
  elif ! curl -fsL --connect-timeout 10 "$url/$path" -o "$draft" || ! matches "$draft" "$sum"; then
    echo "Cannot fetch the model $name with its checksum: copy it from model/ of github.com/Netflix/vmaf into $folder" >&2
    exit 1
  fi
  mv "$draft" "$folder/$name"
done <"$root/tools/models.sha256"
