name: rolling-upgrade
description: Re-images a fleet two machines at a time when its release changes
runtime: nodejs
plugins:
  providers:
    - name: baremetal
      path: node_modules/pulumi-baremetal/bin
