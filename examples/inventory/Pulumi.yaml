name: inventory
description: A fleet from the host file that a site already has
runtime: nodejs
plugins:
  providers:
    - name: baremetal
      path: node_modules/pulumi-baremetal/bin
