name: yaml
description: A node, declared in Pulumi YAML
runtime: yaml
plugins:
  providers:
    - name: baremetal
      path: node_modules/pulumi-baremetal/bin

config:
  nodeName:
    type: string
    default: yaml-0

resources:
  node:
    type: baremetal:ironic:Node
    properties:
      name: ${nodeName}
      # For a real machine, give `bmc` with its address, username and password.
      driver: fake-hardware
      resourceClass: example
      rootDevice:
        size: ">= 100"

outputs:
  uuid: ${node.id}
  state: ${node.currentProvisionState}
