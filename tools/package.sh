#!/bin/bash
# Makes the relocatable archive and the Python wheels. usage: package.sh [--quick] [FOLDER]
# --quick keeps the kernels of `./dev build`: machine code for Hopper, and PTX for the rest.
set -euo pipefail
source "$(dirname "$0")/env.sh"
source "$root/tools/relocate.sh"
gpus=(--define=gpus=all)
[[ ${1:-} != --quick ]] || { gpus=() && shift; }
dist=$(realpath -m "${1:-$root/dist}")
cd "$root"
VMAFD_CUDA=${VMAFD_CUDA:-$(cuda_home)}
export VMAFD_CUDA=${VMAFD_CUDA:-pinned}
./bazelw build --show_result=0 "${gpus[@]}" //server:vmafd //client:vmafc //client:libvmafd_client.so //client/libvmaf

version=$(sed -n 's/.*kVersion.*"\(.*\)";/\1/p' base/version.h)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
out=$work/vmafd-$version
mkdir -p "$dist" "$out"/{bin,libexec,lib/{vmafd,pkgconfig},include/vmafd,share/vmafd/licenses}

install -m755 bazel-bin/server/vmafd bazel-bin/client/vmafc "$out/bin"
install -m755 bazel-bin/client/libvmaf/vmafd-helper "$out/libexec"
install -m755 bazel-bin/client/libvmafd_{client,remote}.so "$out/lib/vmafd"
carry_libraries "$out/lib/vmafd" "$out"/bin/* "$out"/libexec/* "$out"/lib/vmafd/libvmafd_*.so
install -m755 tools/models.sh "$out/bin/vmafd-models"

# It stands apart from our libraries, so that its folder on a library path changes no other.
install -m755 bazel-bin/client/libvmaf/libvmaf.so.3 "$out/lib"
"$libs/bin/patchelf" --remove-rpath "$out/lib/libvmaf.so.3"
ln -s libvmaf.so.3 "$out/lib/libvmaf.so"
install -Dm644 -t "$out/include/libvmaf" client/libvmaf/api/*.h
# shellcheck disable=SC2016
sed 's|^libdir=.*|&/..|; s|^includedir=.*|includedir=${pcfiledir}/../../include|' \
  client/libvmaf/libvmaf.pc.in >"$out/lib/pkgconfig/libvmaf.pc"

# The client's headers, with those of ours and of Abseil that they may include.
"$libs/bin/x86_64-conda-linux-gnu-g++" -std=c++20 -xc++ -MM -I. -isystem "$libs/include" \
  base/status.h client/{remote,sessions}.h client/in_process/in_process.h engine/scores/{pooling,retry}.h |
  grep -o '[a-z_/]*\.h\b' | sort -u | xargs cp --parents -t "$out/include/vmafd"
cp -r "$libs/include/absl" "$out/include/vmafd"
abseil=()
for library in "$out"/lib/vmafd/libabsl_*; do abseil+=("-l:${library##*/}"); done
sed "s|@VERSION@|$version|; s|@ABSEIL@|${abseil[*]}|" client/vmafd.pc.in >"$out/lib/pkgconfig/vmafd.pc"

cp -r tools/models.sha256 README.md docs "$out/share/vmafd"
cp --parents proto/vmafd/v1/vmafd.proto "$out/share/vmafd"
# The licences of the packages that those libraries come from.
for record in {"$libs","$ffmpeg"}/conda-meta/*.json; do
  grep -qF -f <(cd "$out/lib/vmafd" && printf '"lib/%s"\n' *) "$record" || continue
  package=$(basename "$record" .json)
  ! grep -qs "^$package: " "$out/share/vmafd/licenses/PACKAGES" || continue
  echo "$package: $(sed -n 's/^ *"license": "\(.*\)",$/\1/p' "$record")" >>"$out/share/vmafd/licenses/PACKAGES"
  texts=$(sed -n 's/^ *"extracted_package_dir": "\(.*\)",$/\1/p' "$record")/info/licenses
  [[ ! -d $texts ]] || cp -r "$texts" "$out/share/vmafd/licenses/$package"
done
chmod -R u+w,go=rX "$out"
tar -C "$work" --owner=0 --group=0 -czf "$dist/vmafd-$version-linux-x86_64.tar.gz" "vmafd-$version"

# From a copy, since setuptools leaves files where it builds.
mkdir "$work/wheel"
cp -r --parents pyproject.toml docs/python.md client/python "$work/wheel"
python=("$(prefix python)/bin/python" -B -m)
"${python[@]}" pip wheel --quiet --no-deps --no-index --no-build-isolation --wheel-dir "$dist" "$work/wheel"

# The platform wheel is that one and the programs. pip lays its data out in the environment as it
# lies in the archive, so the programs find their libraries.
"${python[@]}" wheel unpack --dest "$work/platform" "$dist/vmafd-$version-py3-none-any.whl" >/dev/null
unpacked=$work/platform/vmafd-$version
data=$unpacked/vmafd-$version.data/data
mkdir -p "$data"
(cd "$out" && cp -r --parents bin lib/vmafd share/vmafd/{licenses,models.sha256} "$data")
rm "$data/lib/vmafd/libvmafd_client.so"
sed -i 's/^Tag: .*/Tag: py3-none-manylinux_2_28_x86_64/' "$unpacked/vmafd-$version.dist-info/WHEEL"
"${python[@]}" wheel pack --dest-dir "$dist" "$unpacked" >/dev/null
ls "$dist/vmafd-$version"-*
