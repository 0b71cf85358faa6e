name: k8s-lab
description: Three cloud-init guests on one base image and a network of their own, ready for kubeadm
runtime: nodejs
plugins:
  providers:
    - name: baremetal
      path: node_modules/pulumi-baremetal/bin
