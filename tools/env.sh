# shellcheck shell=bash
# The pinned environments that hold every tool and library. Sourced by the scripts.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
cache=${VMAFD_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/vmafd}
mkdir -p "$cache"
# Netflix's clips and models and the golden scores, where they lie beside the checkout.
if [[ -z ${VMAFD_SHARED+set} && -d $root/../shared/golden ]]; then
  VMAFD_SHARED=$(cd "$root/../shared" && pwd)
  export VMAFD_SHARED
fi

# The only programs that a test may be skipped for, each with its Debian package. .ci/run installs
# them. Every other program that a test runs comes from a pinned environment.
declare -A system_programs=(
  [chromium]=chromium [g++]=g++ [git]=git [nm]=binutils [pkg-config]=pkg-config
  [prometheus]=prometheus [promtool]=prometheus [readelf]=binutils
)

# Prints the path of micromamba, fetching the pinned release if there is none.
mamba() {
  command -v micromamba && return
  local exe=$cache/micromamba
  local url=${VMAFD_MICROMAMBA_URL:-https://github.com/mamba-org/micromamba-releases/releases/download/2.9.0-0/micromamba-linux-64}
  local sum=366cd9cd8be14df1ab8ed50352a82111082a36686b2d389fdb79a92c3fafb3e3
  if [[ ! -x $exe ]]; then
    curl -fsSL "$url" -o "$exe" && sha256sum -c --quiet <<<"$sum  $exe" >&2 && chmod +x "$exe" || {
      echo "cannot fetch micromamba: install it and run this again" >&2
      return 1
    }
  fi
  echo "$exe"
}

# Prints the folder of the environment of tools/$1.lock, creating it on first use.
prefix() {
  local lock=$root/tools/$1.lock dir exe
  dir=$cache/$1-$(sha256sum <"$lock" | cut -c1-12)
  (
    flock 9
    [[ -e $dir/.complete ]] && exit
    echo "Installing the $1 environment into $dir" >&2
    exe=$(mamba) && rm -rf "$dir" &&
      MAMBA_ROOT_PREFIX=$cache/mamba xargs "$exe" create -q -y -p "$dir" \
        --override-channels -c conda-forge <"$lock" >&2 && touch "$dir/.complete"
  ) 9>"$cache/lock" && echo "$dir"
}

# Puts the programs of the named environments ahead of the system's on the PATH.
use_pinned() {
  local name dir
  for name; do
    dir=$(prefix "$name") || return
    PATH=$dir/bin:$PATH
  done
}

# Prints the CUDA 13 toolkit to build with, or nothing: $VMAFD_CUDA ("none", "pinned" or a
# folder), else the host's, else the pinned one on a machine with an NVIDIA driver.
cuda_home() {
  case ${VMAFD_CUDA:-} in
    none) ;;
    pinned) prefix cuda ;;
    ?*) echo "$VMAFD_CUDA" ;;
    *)
      if [[ $(/usr/local/cuda/bin/nvcc --version 2>/dev/null) == *"release 13."* ]]; then
        readlink -f /usr/local/cuda
      elif [[ -e /dev/nvidiactl ]]; then
        prefix cuda
      fi
      ;;
  esac
}
