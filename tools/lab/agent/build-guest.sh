#!/bin/bash
# Writes guest.qcow2: a whole disk with Debian and cloud-init, for BIOS and UEFI.
. "$(dirname "$0")/rootfs.sh"

# cloud-init's own dependencies would bring locales, a DHCP client and more. These are the ones that it imports.
unpack "$ROOT" busybox coreutils util-linux mount kmod iproute2 ifupdown ifenslave vlan bridge-utils qemu-guest-agent \
  python3 python3-{yaml,jinja2,jsonpatch,jsonschema,configobj,requests,oauthlib,netifaces,serial}
unpack_alone "$ROOT" cloud-init
# Its own settings send the debug log to a file. All output stays on the console.
find "$ROOT/etc/cloud/cloud.cfg.d" -type f ! -name 05_logging.cfg -delete
sed -i /^output:/d "$ROOT/etc/cloud/cloud.cfg.d/05_logging.cfg"
cat >"$ROOT/etc/cloud/cloud.cfg" <<'END'
# No data source that would ask a metadata address.
datasource_list: [ConfigDrive, NoCloud]
system_info: {distro: debian, network: {renderers: [eni], activators: [eni]}}
cloud_init_modules: [bootcmd, write-files, set_hostname, mounts]
cloud_config_modules: [runcmd]
cloud_final_modules: [scripts-user]
END
install -m 755 "$HERE/guest-init.sh" "$ROOT/usr/sbin/init"
printf 'source /etc/network/interfaces.d/*\n' >"$ROOT/etc/network/interfaces"
: >"$ROOT/etc/fstab"
unpack_kernel
copy_modules "$ROOT" isofs vfat nls_cp437 nls_ascii nls_utf8 sr_mod evdev button virtio_net e1000 e1000e \
  bonding 8021q bridge 9p 9pnet_virtio virtiofs virtio_console
finish_root
# ifupdown looks for its DHCP client here. Busybox's own script would stop at a lease that names no router.
ln -sf ../bin/busybox "$ROOT/usr/sbin/udhcpc"
install -D -m 755 "$HERE/lease.sh" "$ROOT/etc/udhcpc/default.script"

# Debian's kernel has its disk drivers as modules, so it needs an initrd.
early=$WORK/early
disks="virtio_pci virtio_blk virtio_scsi ahci ata_piix sd_mod crc32c_generic ext4 raid1"
unpack "$WORK/static" busybox-static
mkdir -p "$early"/{bin,dev,proc,sys,run,root} "$ROOT/boot/grub"
cp "$WORK/static/bin/busybox" "$early/bin"
copy_modules "$early" $disks
unpack_alone "$WORK/mdadm" mdadm
unpack "$WORK/mdadm-libraries" libudev1
cp "$WORK"/mdadm/sbin/mdadm "$early/bin"
mkdir "$early/lib64"
cp -L "$WORK"/mdadm-libraries/usr/lib/x86_64-linux-gnu/{libc.so.6,libudev.so.1} "$early/lib"
cp "$WORK/mdadm-libraries/usr/lib/x86_64-linux-gnu/ld-linux-x86-64.so.2" "$early/lib64"
install -m 755 /dev/stdin "$early/init" <<END
#!/bin/busybox sh
/bin/busybox --install -s /bin
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t devtmpfs devtmpfs /dev
modprobe -a $disks
until device=\$(findfs LABEL=guest-root); do MDADM_NO_UDEV=1 mdadm --assemble --scan || sleep 1; done
mount -t ext4 "\$device" /root
exec switch_root /root /sbin/init
END
pack "$early" >"$ROOT/boot/initrd"
cp "$KERNEL/boot/vmlinuz-$RELEASE" "$ROOT/boot/vmlinuz"
printf 'linux /boot/vmlinuz %s\ninitrd /boot/initrd\nboot\n' "$CMDLINE" >"$ROOT/boot/grub/grub.cfg"

# In MiB: GRUB for BIOS at 1, the EFI partition at 2, the root at 6. The agent adds the config drive at the disk's end.
disk=$WORK/disk
find_root='search --label --set=root guest-root
set prefix=($root)/boot/grub'
truncate -s 256M "$disk"
sgdisk -n 1:1M:+1M -t 1:ef02 -n 2:2M:+4M -t 2:ef00 -n 3:6M:+248M "$disk" >/dev/null
mke2fs -q -t ext4 -L guest-root -d "$ROOT" -E offset=$((6 << 20)) "$disk" 248M
make_esp "$WORK/esp" "$find_root"
grub-mkimage -O i386-pc -p /boot/grub -c "$WORK/early.cfg" -o "$WORK/core" biosdisk part_gpt ext2 search normal linux
put() { dd of="$disk" bs=64K seek="$1" oflag=seek_bytes conv=notrunc status=none; }
put $((2 << 20)) <"$WORK/esp"
put $((1 << 20)) <"$WORK/core"
head -c 440 /usr/lib/grub/i386-pc/boot.img | put 0
# What grub-install would patch: the boot sector points to sector 2048, and that one to 2049.
printf '\x00\x08' | put $((0x5c))
printf '\x01\x08' | put $(((1 << 20) + 0x1f4))

qemu-img convert -f raw -O qcow2 "$disk" "$OUT/guest.qcow2"
