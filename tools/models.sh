#!/bin/bash
# Installs Netflix's models where vmafd, vmafc and libvmaf.so look for them, or into FOLDER.
# They come from $VMAFD_SHARED/models, else from $VMAFD_MODEL_URL or Netflix's repository.
set -euo pipefail
[[ $# -le 1 && ${1:-} != -* ]] || { echo "usage: ${0##*/} [FOLDER]" >&2 && exit 2; }
here=$(dirname "$(readlink -f "$0")")
sums=$here/models.sha256
[[ -f $sums ]] || sums=$here/../share/vmafd/models.sha256
url=${VMAFD_MODEL_URL:-https://raw.githubusercontent.com/Netflix/vmaf/f85a853692a8c730d0270cd733c8bb30b5b93b7c/model}
folder=${1:-${XDG_DATA_HOME:-$HOME/.local/share}/vmafd/models}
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
done <"$sums"
