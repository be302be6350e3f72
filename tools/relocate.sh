# shellcheck shell=bash
# Frees built programs from the build environment. Sourced after env.sh.

libs=$(prefix libs)

# usage: carry_libraries FOLDER FILE...
# Copies into FOLDER the environment's libraries that the files load, and points the files there.
carry_libraries() {
  local folder=$1 file name path
  shift
  ldd "$@" | awk -v prefix="$libs/" 'index($3, prefix) == 1 && !seen[$1]++ { print $1, $3 }' |
    while read -r name path; do install -m755 "$path" "$folder/$name"; done
  "$libs/bin/x86_64-conda-linux-gnu-strip" --strip-unneeded "$@" "$folder"/*.so*
  for file; do
    # Unlike a RUNPATH, an RPATH goes ahead of the user's LD_LIBRARY_PATH.
    "$libs/bin/patchelf" --force-rpath --set-rpath "\$ORIGIN/$(realpath --relative-to "${file%/*}" "$folder")" "$file"
  done
}
