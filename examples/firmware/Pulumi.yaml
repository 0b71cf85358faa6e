name: firmware
description: Updates the BIOS firmware of 100 running machines, five at a time, by an edit of one line
runtime: nodejs
plugins:
  providers:
    - name: baremetal
      path: node_modules/pulumi-baremetal/bin
