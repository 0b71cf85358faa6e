name: python
description: A node, declared in Python with an SDK that is generated from the schema (see docs/reference/languages.md)
runtime:
  name: python
  options:
    virtualenv: venv
plugins:
  providers:
    - name: baremetal
      path: node_modules/pulumi-baremetal/bin
