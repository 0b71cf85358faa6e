name: cluster
description: Three bare-metal hosts through Ironic, and three virtual machines on libvirt
runtime: nodejs
plugins:
  providers:
    - name: baremetal
      path: node_modules/pulumi-baremetal/bin
