#!/bin/busybox sh
# shellcheck shell=sh
# Process 1 of the lab's guest. The kernel passes it the `lab_*` words of its command line as variables.
/bin/busybox --install -s /bin
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t devtmpfs devtmpfs /dev
echo "baremetal-lab-guest: booted"

while read -r module; do insmod "/modules/$module"; done </modules/order

if [ -z "$lab_deaf" ]; then
  for input in /sys/class/input/event*; do
    grep -q "Power Button" "$input/device/name" || continue
    (head -c 24 "/dev/input/${input##*/}" >/dev/null && echo "baremetal-lab-guest: shutting down" && poweroff -f) &
  done
fi

for device in /dev/sr*; do
  [ "$(dd if="$device" bs=1 skip=32808 count=6 2>/dev/null)" = cidata ] || continue
  mount -t iso9660 -o ro "$device" /seed && cat /seed/meta-data /seed/user-data
  echo "baremetal-lab-guest: read its seed"
done

ip link set lo up
if ip link set eth0 up 2>/dev/null; then
  if [ -n "$lab_address" ]; then
    ip address add "$lab_address" dev eth0
  else
    name=$(sed -n 's/^local-hostname: *//p' /seed/meta-data 2>/dev/null)
    udhcpc -i eth0 -s /lease -T 1 -A 1 -f ${name:+-x "hostname:$name"} &
  fi
fi

if [ -n "$lab_agent_delay" ]; then
  port=$(dirname "$(grep -l org.qemu.guest_agent.0 /sys/class/virtio-ports/*/name)")
  (sleep "$lab_agent_delay" && qemu-ga --path "/dev/${port##*/}" --pidfile /agent.pid --statedir /) &
fi

[ "$(head -c 2 /seed/user-data 2>/dev/null)" = '#!' ] && sh /seed/user-data
echo "baremetal-lab-guest: ready"
while true; do sleep 3600; done
