#!/bin/sh
# Runs a command in the lab's mount namespace, with the user and group that Debian's libvirtd will not start without.
# Needed at each start: installing a package that adds a user replaces these files, which undoes the mounts.
set -eu
folder=$1
shift

add() {
  if getent "$1" libvirt-qemu >/dev/null; then return; fi
  { cat "/etc/$1" && echo "$2"; } >"$folder/$1"
  mount --bind "$folder/$1" "/etc/$1"
}
add passwd 'libvirt-qemu:x:64055:64055::/:/bin/false'
add group 'libvirt-qemu:x:64055:'

exec "$@"
