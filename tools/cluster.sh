#!/bin/bash
# Builds the image, and runs tests/python/on_cluster.py in namespaces of its own: of the network, of
# mounts, of processes and of control groups. Whatever starts there ends with it.
set -euo pipefail
source "$(dirname "$0")/env.sh"
cd "$root"

# Calls "$@" with the folder of this process's control group in each hierarchy, and that one's mount.
for_each_hierarchy() {
  local point type options number controllers group
  while read -r point type options; do
    while IFS=: read -r number controllers group; do
      [[ $type == cgroup2 && $number == 0 || $type == cgroup && -n $controllers && ,$options, == *,$controllers,* ]] || continue
      "$@" "$point$group" "$point" "$type" "${controllers:-rw}"
    done <"$work/groups"
  done <"$work/hierarchies"
}

enter_own_group() {
  local own=$1/${work##*/} file
  mkdir "$own"
  for file in cpuset.cpus cpuset.mems; do
    [[ $3 != cgroup || ! -e $own/$file ]] || cat "$1/$file" >"$own/$file"
  done
  echo $BASHPID >"$own/cgroup.procs"
}

remove_own_group() { find "$1/${work##*/}" -depth -type d -exec rmdir {} + 2>/dev/null || true; }

# Hides the host's groups behind those of this namespace.
mount_own_group() {
  umount -l "$2"
  mount -t "$3" -o "$4" cgroup "$2"
  # In version 2, a group with processes cannot hand its controllers down.
  [[ $3 == cgroup ]] || { mkdir "$2/node" && echo 1 >"$2/node/cgroup.procs"; }
}

inside() {
  local path
  for_each_hierarchy mount_own_group
  mount -t tmpfs tmpfs /run
  # The kubelet and its plug-ins have fixed paths there.
  for path in /var/lib /var/log /usr/libexec; do
    mkdir -p "$work/over$path" "$work/scratch$path"
    mount -t overlay -o "lowerdir=$path,upperdir=$work/over$path,workdir=$work/scratch$path" overlay "$path"
  done
  # It would set these for the whole machine, so it gets files in their place.
  for path in vm/overcommit_memory vm/panic_on_oom kernel/panic kernel/panic_on_oops kernel/keys/root_max{keys,bytes}; do
    cat "/proc/sys/$path" >"$work/${path##*/}"
    mount --bind "$work/${path##*/}" "/proc/sys/$path"
  done
  echo "nameserver 127.0.0.1" >"$work/resolv.conf"
  mount --bind "$work/resolv.conf" "$(readlink -m /etc/resolv.conf)" 2>/dev/null ||
    install -D "$work/resolv.conf" "$(readlink -m /etc/resolv.conf)"
  mount --make-rshared /
  hostname node
  ip link set lo up
  CLUSTER_IMAGES=$work/images.tar ./dev python -m pytest -q -s --basetemp="$work/test" tests/python/on_cluster.py
}

if [[ ${1:-} == --inside ]]; then
  work=$2
  inside
  exit
fi

packages="podman containerd runc containernetworking-plugins debootstrap iproute2"
for program in podman containerd runc /usr/lib/cni/bridge debootstrap ip; do
  command -v $program >/dev/null && ((EUID == 0)) || { echo "This needs root, and Debian's $packages" >&2 && exit 1; }
done
use_pinned x264 ffmpeg python services dns
work=$(mktemp -d /var/tmp/vmafd-cluster.XXXXXX)
cp /proc/self/cgroup "$work/groups"
findmnt -rn -t cgroup,cgroup2 -o TARGET,FSTYPE,OPTIONS >"$work/hierarchies"
trap 'for_each_hierarchy remove_own_group; rm -rf --one-file-system "$work"' EXIT

./bazelw build --show_result=0 //tests/python:programs
./dev models
./dev package --quick "$work/dist"
# The base comes from Debian's packages, so no registry is needed. It is each pod's sandbox too.
base=$cache/debian-12.tar
if [[ ! -e $base ]]; then
  unshare --mount debootstrap --variant=minbase bookworm "$work/base" >"$work/log" || { cat "$work/log" && exit 1; }
  tar -C "$work/base" -cf "$base.draft" . && mv "$base.draft" "$base"
fi
podman() {
  unshare --mount podman --root "$work/storage" --runroot "$work/run" --tmpdir "$work/tmp" \
    --storage-driver vfs --cgroup-manager cgroupfs --events-backend none "$@"
}
podman import -q --change 'ENTRYPOINT ["/bin/sleep", "infinity"]' "$base" docker.io/library/debian:12-slim
podman build -q --pull-never --isolation chroot --layers=false -f deploy/Dockerfile -t vmafd:old -t vmafd:new \
  --ulimit nofile=1024:1024 --ulimit nproc=1024:1024 \
  --volume "${XDG_DATA_HOME:-$HOME/.local/share}/vmafd:/known:ro" --build-arg VMAFD_SHARED=/known "$work/dist"
podman save -q --multi-image-archive -o "$work/images.tar" debian:12-slim vmafd:old vmafd:new

(
  for_each_hierarchy enter_own_group
  exec unshare --net --mount --uts --ipc --cgroup --pid --kill-child --mount-proc "$0" --inside "$work"
)
