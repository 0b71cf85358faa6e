#!/bin/sh
# Process 1 of the namespaces in which the lab's privileged libvirtd runs. Killing it kills everything in them.
set -eu
folder=$1

# libvirt reads network devices from sysfs, which shows those of the namespace that mounted it.
mount -t sysfs sysfs /sys
ip link set lo up

bind() {
  mkdir -p "$folder/$1" "$2"
  mount --bind "$folder/$1" "$2"
}
bind etc /etc/libvirt
bind run /run/libvirt
bind lib /var/lib/libvirt
bind log /var/log/libvirt
bind cache /var/cache/libvirt

# A daemon in another root has a mount namespace of its own, which must see what tests mount in this one.
mount --make-rshared /

touch "$folder/namespace-ready"

# Waiting reaps the guests that end; libvirt takes an unreaped one for still running.
sleep infinity &
wait
