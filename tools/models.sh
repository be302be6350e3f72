#!/bin/bash
# Installs Netflix's models and ColorVideoVDP's table where vmafd, vmafc and libvmaf.so look for them, or into FOLDER.
# They come from $VMAFD_SHARED/models, else from $VMAFD_MODEL_URL or their authors' repositories.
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

# usage: fetch SUM NAME URL
fetch() {
  matches "$folder/$2" "$1" && return
  if matches "${VMAFD_SHARED:-}/models/$2" "$1"; then
    cat "$VMAFD_SHARED/models/$2" >"$draft" || return
  else
    curl -fsL --connect-timeout 10 "$3" -o "$draft" && matches "$draft" "$1" || return
  fi
  mkdir -p "$(dirname "$folder/$2")" && mv "$draft" "$folder/$2"
}

while read -r sum path; do
  name=${path##*/}
  if ! fetch "$sum" "$name" "$url/$path"; then
    echo "Cannot fetch the model $name with its checksum: copy it from model/ of github.com/Netflix/vmaf into $folder" >&2
    exit 1
  fi
done <"$sums"

# Only cvvdp needs these, so a mirror without them is no failure.
authors=https://raw.githubusercontent.com/gfxdisp/ColorVideoVDP/7ca201accf7894f7c02e43122cd2e195755a7976
while read -r sum path; do
  name=cvvdp/${path##*/}
  mirrored=${VMAFD_MODEL_URL:+$VMAFD_MODEL_URL/$name}
  fetch "$sum" "$name" "${mirrored:-$authors/$path}" ||
    echo "Cannot fetch $name with its checksum: for cvvdp, copy $path of github.com/gfxdisp/ColorVideoVDP into $folder/cvvdp" >&2
done <<'END'
df39c869c0c53a9a2cb757811ecaf4ce0d44b4151f5ff9590f5bfe1ede940c18 pycvvdp/vvdp_data/csf_lut_weber_fixed_size.json
9113cc5fe40365e47fe11dee73c99eec648d1da4b3f560bd72cc0f1c9bb7faed LICENSE
END
