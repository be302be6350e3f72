#!/bin/bash
# Installs the pinned FFmpeg programs, and prints their folder, which $VMAFD_FFMPEG_DIR may name.
set -euo pipefail
source "$(dirname "$0")/env.sh"
folder=${XDG_DATA_HOME:-$HOME/.local/share}/vmafd/bin
installed=$(prefix ffmpeg)
mkdir -p "$folder"
ln -sf "$installed/bin/ffmpeg" "$installed/bin/ffprobe" "$folder"
echo "$folder"
