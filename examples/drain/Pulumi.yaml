name: drain
description: Drains each Kubernetes worker before it is re-imaged or rebooted, one at a time
runtime: nodejs
plugins:
  providers:
    - name: baremetal
      path: node_modules/pulumi-baremetal/bin
