name: virtual-lab
description: Virtual machines that Ironic manages like physical ones
runtime: nodejs
plugins:
  providers:
    - name: baremetal
      path: node_modules/pulumi-baremetal/bin
