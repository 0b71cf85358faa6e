// Generators of domains and networks as people write them for virsh, with much that no input can say.
import fc from "fast-check";

const pick = fc.constantFrom;
const maybe = (...texts: string[]) => pick("", ...texts);
const some = (...texts: string[]) => fc.shuffledSubarray(texts).map((chosen) => chosen.join(""));

/** A template whose holes are generators. */
const xml = (texts, ...holes) =>
  fc
    .tuple(...holes.map((hole) => (hole instanceof fc.Arbitrary ? hole : fc.constant(hole))))
    .map((values) => String.raw({ raw: texts }, ...values));

/** Up to `most` of them, each told its place. */
const several = (most: number, item: (index: number) => fc.Arbitrary<string>) =>
  fc
    .nat(most)
    .chain((length) => fc.tuple(...Array.from({ length }, (_, index) => item(index))).map((all) => all.join("")));

function disk(index: number) {
  const letter = "abcd"[index];
  return pick(
    ["file", `<source file='/srv/images/${letter}.img'/>`],
    ["file", `<source file='/srv//odd &amp; ü/./${letter}.qcow2'/>`],
    ["file", `<source file='relative-${letter}.img'/>`],
    ["file", "<source file='/srv/shared.img'/><readonly/>"],
    ["block", `<source dev='/dev/vg/${letter}'/>`],
    ["volume", `<source pool='absent' volume='${letter}'/>`],
    ["network", `<source protocol='rbd' name='rbd/${letter}'><host name='ceph.invalid'/></source>`],
    ["network", `<source protocol='nbd' name='${letter}'><host name='nbd.invalid'/></source>`],
  ).chain(([type, source]) =>
    fc.oneof(
      xml`<disk type='${type}'><driver name='qemu' type='${pick("raw", "qcow2")}' ${maybe("cache='none'", "cache='default'", "io='threads'")}/>
        ${source}<target ${pick(`dev='vd${letter}'`, `dev='sd${letter}' bus='scsi'`, `dev='sd${letter}' bus='sata'`, `dev='sd${letter}' bus='usb'`)}/>
        ${maybe("<serial>S-1</serial>")}</disk>`,
      xml`<disk type='${type}' device='cdrom'>${maybe(source)}<target dev='sd${letter}' bus='${pick("sata", "scsi")}'/></disk>`,
    ),
  );
}

const nic = (index: number) =>
  xml`<interface ${pick(
    "type='network'><source network='absent'/>",
    "type='network'><source network='absent' portgroup='blue'/><vlan><tag id='5'/></vlan>",
    "type='bridge'><source bridge='br0'/>",
    "type='bridge'><source bridge='br:odd'/>",
    "type='bridge'><source bridge='ovs'/><virtualport type='openvswitch'/><vlan trunk='yes'><tag id='1' nativeMode='tagged'/><tag id='2'/></vlan>",
    "type='bridge'><source bridge='ovs'/><virtualport type='openvswitch'/><vlan><tag id='0'/></vlan>",
    "type='direct'><source dev='eth0' mode='private'/>",
    "type='direct'><source dev='eth0'/>",
    "type='direct'><source dev='eth0' mode='passthrough'/><vlan><tag id='9'/></vlan>",
    "type='user'>",
    "type='ethernet'>",
    "type='mcast'><source address='230.0.0.1' port='5558'/>",
  )}<mac address='52:54:00:AB:00:0${index}'/>${maybe("<model type='virtio'/>", "<model type='e1000'/>")}</interface>`;

export const domains = xml`<domain type='qemu'><name>NAME</name>
  ${maybe("<description>by &lt;hand&gt;</description>", "<metadata><app:x xmlns:app='urn:app'>1</app:x></metadata>")}
  ${pick("<memory>65536</memory>", "<memory unit='MB'>100</memory>", "<memory unit='G'>1</memory><currentMemory>500001</currentMemory>", "<memory>2048</memory>")}
  ${pick("<vcpu>4</vcpu>", "<vcpu current='1'>4</vcpu>", "<vcpu cpuset='0'>4</vcpu>")}
  <memoryBacking><access mode='shared'/></memoryBacking><features><acpi/></features>
  ${maybe(
    "<cpu mode='host-model'/>",
    "<cpu><model>Nehalem</model><feature policy='disable' name='x2apic'/></cpu>",
    "<cpu><topology sockets='1' dies='2' cores='2' threads='1'/></cpu>",
    "<cpu mode='maximum'><topology sockets='2' cores='1' threads='2'/></cpu>",
  )}
  <os ${maybe("firmware='efi'")}><type machine='${pick("pc", "q35", "pc-i440fx-7.0")}'>hvm</type>
    ${some("<boot dev='hd'/>", "<boot dev='cdrom'/>", "<boot dev='network'/>", "<boot dev='fd'/>", "<boot dev='hd'/>")}
    ${maybe("<kernel>/boot/k</kernel><cmdline>a=1 b</cmdline>", "<kernel>/boot/k</kernel><initrd>/boot/i</initrd><cmdline>a\nb</cmdline>", "<cmdline>alone</cmdline>")}</os>
  ${maybe(
    "<sysinfo type='fwcfg'><entry name='opt/com.coreos/config' file='/srv/config.ign'/></sysinfo>",
    `<sysinfo type='fwcfg'><entry name='opt/com.coreos/config'>{ "a": 1 }</entry></sysinfo>`,
    "<sysinfo type='fwcfg'><entry name='opt/com.coreos/config'>no JSON</entry></sysinfo>",
  )}
  <devices>${several(4, disk)}${several(3, nic)}
    ${some(
      "<filesystem><driver type='virtiofs'/><source dir='/srv/a/'/><target dir='a'/></filesystem>",
      "<filesystem accessmode='squash'><source dir='/srv/b'/><target dir='/mnt/b'/><readonly/></filesystem>",
      `<filesystem><source dir='/srv/c'/><target dir='${"long".repeat(10)}'/></filesystem>`,
      "<hostdev mode='subsystem' type='pci'><source><address bus='0x3B' slot='0' function='1'/></source></hostdev>",
      "<hostdev mode='subsystem' type='usb'><source><vendor id='0x46d'/><product id='0xc52b'/></source></hostdev>",
      "<hostdev mode='subsystem' type='usb'><source><address bus='1' device='4'/></source></hostdev>",
    )}
    ${maybe("<graphics type='vnc' port='5901' listen='0.0.0.0' passwd='x'/>", "<graphics type='vnc' autoport='yes' listen='localhost'/>", "<graphics type='vnc'><listen type='socket'/></graphics>", "<graphics type='vnc' port='80'/>")}
    ${maybe("<console type='pty'/>", "<serial type='file'><source path='/var/log/serial'/></serial>", "<console type='pty'><target type='virtio'/></console>")}
  </devices></domain>`;

const ipv4 = xml`<ip address='NET.${pick(1, 254)}' ${pick("prefix='24'", "netmask='255.255.255.0'", "")}><dhcp>${some(
  "<range start='NET.10' end='NET.20'/>",
  "<range start='NET.100' end='NET.100'><lease expiry='1' unit='hours'/></range>",
  "<host mac='52:54:00:AA:00:01' ip='NET.5'/>",
  "<host mac='52:54:00:aa:00:02' ip='NET.5'/>",
  "<host name='byname' ip='NET.6'/>",
  "<host mac='52:54:00:aa:00:03' name='odd+name' ip='NET.7'/>",
  "<host mac='52:54:00:aa:00:04' ip='192.0.2.7'/>",
  "<bootp file='pxelinux.0'/>",
)}</dhcp></ip>`;

const ipv6 = xml`<ip family='ipv6' address='${pick("fd77:0:0:0::1", "FD77::1")}' prefix='64'><dhcp>${some(
  "<range start='fd77::10' end='fd77::0020'/>",
  "<host id='0:3:0:1:0:16:3e:11:22:33' ip='fd77::5'/>",
  "<host id='0:3:0:1:0:16:3e:11:22:44' name='both' ip='fd77::6'/>",
)}</dhcp></ip>`;

const routed = xml`${maybe("<forward/>", "<forward mode='nat'><nat ipv6='yes'><port start='2000' end='3000'/></nat></forward>", "<forward mode='route' dev='lo'/>", "<forward mode='open'/>")}
  ${maybe("<bridge name='BRIDGE' stp='off'/>", "<mtu size='9000'/>")}${maybe("<domain name='a.test'/>", "<domain name='a.test.' localOnly='no'/>")}
  <dns>${some(
    "<forwarder addr='NET.53'/>",
    "<txt name='a' value='b'/>",
    "<host ip='NET.8'><hostname>one</hostname><hostname>two</hostname></host>",
    "<host ip='NET.8'><hostname>three</hostname></host>",
    "<host ip='NET.9'><hostname>*.wild</hostname></host>",
  )}</dns>
  ${ipv4}${fc.oneof(fc.constant(""), ipv6)}${maybe("<ip address='192.0.2.1' prefix='32'/>", "<ip address='NET.130' prefix='25'/>")}
  ${maybe("<d:options xmlns:d='http://libvirt.org/schemas/network/dnsmasq/1.0'><d:option value='no-ping'/></d:options>")}`;

const bridged = pick(
  "",
  "<forward mode='bridge'/><bridge name='br0'/>",
  "<forward mode='bridge'/><bridge name='ovs0'/><virtualport type='openvswitch'/><portgroup name='blue'><vlan><tag id='5'/></vlan></portgroup>",
  "<forward mode='bridge'><interface dev='lo'/></forward>",
  "<forward mode='bridge'><interface dev='lo'/><interface dev='eth1'/></forward>",
  "<forward mode='bridge'><pf dev='eth0'/></forward>",
  "<forward mode='vepa' dev='lo'/>",
  "<forward mode='hostdev' managed='yes'><address type='pci' bus='4' slot='0' function='1'/></forward>",
);

export const networks = xml`<network><name>NAME</name>${fc.oneof({ arbitrary: routed, weight: 2 }, bridged)}</network>`;
