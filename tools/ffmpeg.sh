#!/bin/bash
# Installs the pinned FFmpeg where vmafc looks for one if the PATH has none.
set -euo pipefail
source "$(dirname "$0")/env.sh"
folder=${XDG_DATA_HOME:-$HOME/.local/share}/vmafd/bin
installed=$(prefix ffmpeg)
mkdir -p "$folder"
ln -sf "$installed/bin/ffmpeg" "$installed/bin/ffprobe" "$folder"
