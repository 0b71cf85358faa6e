# Takes a fleet up or down with openstack.cloud. Each node goes at its own pace.
- hosts: all
  connection: local
  gather_facts: false
  strategy: free
  module_defaults:
    group/openstack.cloud.openstack:
      auth_type: none
      auth:
        endpoint: "{{ endpoint }}"
      wait: true
  tasks:
    - tags: up
      openstack.cloud.baremetal_node: &node
        name: "{{ inventory_hostname }}"
        driver: fake-hardware
        driver_info: {}
        nics:
          - mac: "{{ mac }}"
    - tags: up
      openstack.cloud.baremetal_node_action:
        name: "{{ inventory_hostname }}"
        instance_info: "{{ instance_info }}"
    - tags: down
      openstack.cloud.baremetal_node_action:
        name: "{{ inventory_hostname }}"
        state: absent
    - tags: down
      openstack.cloud.baremetal_node:
        <<: *node
        state: absent
