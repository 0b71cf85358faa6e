# A bifrost inventory. Its hardware is fake, so that it runs against the lab.
.common: &common
  driver: fake-hardware
  properties:
    cpu_arch: x86_64
    ram: 16384

inventory-db-0:
  <<: *common
  host_groups: [database]
  nics:
    - mac: 52:54:00:1e:00:01
  ipv4_address: 192.0.2.21
  ipv4_gateway: 192.0.2.1
  instance_info:
    image_source: http://images.example/debian.qcow2
    image_checksum: 9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08

inventory-spare-0:
  <<: *common
  host_groups: [spare]
  nics:
    - mac: 52:54:00:1e:00:02
