name: first-rack
description: From a sheet of BMC addresses and one image to running machines, on a site of your own
runtime: nodejs
plugins:
  providers:
    - name: baremetal
      path: node_modules/pulumi-baremetal/bin
