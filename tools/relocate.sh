# shellcheck shell=bash
# Frees built programs from the build environment. Sourced after env.sh.

libs=$(prefix libs)
ffmpeg=$(prefix ffmpeg)

# usage: copy_loaded ENVIRONMENT FOLDER FILE...
copy_loaded() {
  local name path
  ldd "${@:3}" | awk -v prefix="$1/" 'index($3, prefix) == 1 && !seen[$1]++ { print $1, $3 }' |
    while read -r name path; do [[ -e $2/$name ]] || install -m755 "$path" "$2/$name"; done
}

# usage: carry_libraries FOLDER FILE...
# Copies into FOLDER the pinned libraries that the files load, at their start or for compressed
# video, and points the files there. A library that both environments have is the same in each.
carry_libraries() {
  local folder=$1 file on_demand=("$ffmpeg"/lib/lib{avformat,swscale}.so.??)
  shift
  copy_loaded "$libs" "$folder" "$@"
  copy_loaded "$ffmpeg" "$folder" "$@" "${on_demand[@]}"
  install -m755 "${on_demand[@]}" "$folder"
  "$libs/bin/x86_64-conda-linux-gnu-strip" --strip-unneeded "$@" "$folder"/*.so*
  for file; do
    # Unlike a RUNPATH, an RPATH goes ahead of the user's LD_LIBRARY_PATH.
    "$libs/bin/patchelf" --force-rpath --set-rpath "\$ORIGIN/$(realpath --relative-to "${file%/*}" "$folder")" "$file"
  done
}
