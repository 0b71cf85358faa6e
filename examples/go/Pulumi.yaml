name: go
description: A machine and a guest, declared in Go with an SDK that is generated from the schema (see docs/reference/languages.md)
runtime: go
plugins:
  providers:
    - name: baremetal
      path: node_modules/pulumi-baremetal/bin
