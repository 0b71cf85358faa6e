"""Takes one Redfish machine from nothing to active with openstacksdk. The job comes as JSON on standard input."""

import json
import sys

import openstack

job = json.load(sys.stdin)
baremetal = openstack.connect(
    auth_type="none",
    baremetal_endpoint_override=job["endpoint"],
    load_yaml_config=False,
    load_envvars=False,
).baremetal

node = baremetal.create_node(**job["node"])
for target in ["manage", "inspect", "provide"]:
    baremetal.set_node_provision_state(node, target, wait=True, timeout=1800)
baremetal.update_node(node, instance_info=job["instanceInfo"])
drive = {"meta_data": {"uuid": node.id}, "user_data": job["userData"]}
baremetal.set_node_provision_state(node, "active", config_drive=drive, wait=True, timeout=1800)
