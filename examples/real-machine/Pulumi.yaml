name: real-machine
description: An emulated machine that Ironic inspects, cleans and deploys with its agent
runtime: nodejs
plugins:
  providers:
    - name: baremetal
      path: node_modules/pulumi-baremetal/bin
