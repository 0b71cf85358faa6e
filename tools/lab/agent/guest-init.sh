#!/bin/sh
# Process 1 of the guest: cloud-init's four stages, with their output on the serial port. systemd would double the boot.
export PATH=/usr/sbin:/usr/bin LANG=C.UTF-8
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t devtmpfs devtmpfs /dev
mount -t tmpfs tmpfs /run
mkdir /run/network
modprobe -a isofs sr_mod evdev button virtio_net e1000 e1000e 9pnet_virtio virtio_console
ip link set lo up
echo "baremetal-lab-debian: booted from $(findfs LABEL=guest-root)"

mkdir -p /etc/acpi/PWRF
printf '#!/bin/sh\necho "baremetal-lab-debian: shutting down" >/dev/console\nsync\nbusybox poweroff -f\n' >/etc/acpi/PWRF/00000080
chmod +x /etc/acpi/PWRF/00000080
busybox acpid

port=$(grep -ls org.qemu.guest_agent.0 /sys/class/virtio-ports/*/name | cut -d/ -f5)
[ -z "$port" ] || qemu-ga --path "/dev/$port" --pidfile /run/qemu-ga.pid --statedir /run &

# Importing cloud-init takes longer than running it, so each stage is a fork of one interpreter.
python3 - <<'END'
import os, sys
from cloudinit.cmd.main import main

def stage(*args):
    if os.fork() == 0:
        sys.argv = ["cloud-init", *args]
        sys.exit(main(list(sys.argv)))
    os.wait()

stage("init", "--local")
os.system("ifup -a")
stage("init")
stage("modules", "--mode", "config")
stage("modules", "--mode", "final")
END
sync
echo "baremetal-lab-debian: ready after $(cut -d' ' -f1 /proc/uptime) s"
while :; do sleep 3600; done
