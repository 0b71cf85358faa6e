"""Takes a fleet up or down with openstacksdk, a thread for each node. The job comes as JSON on standard input."""

import json
import sys
from concurrent.futures import ThreadPoolExecutor

import openstack

job = json.load(sys.stdin)
baremetal = openstack.connect(
    auth_type="none",
    baremetal_endpoint_override=job["endpoint"],
    load_yaml_config=False,
    load_envvars=False,
).baremetal


def move(node, target):
    return baremetal.set_node_provision_state(node, target, wait=True, timeout=600)


def up(host):
    node = host["name"]
    if not job.get("enrolled"):
        node = baremetal.create_node(name=host["name"], driver="fake-hardware")
        baremetal.create_port(node_id=node.id, address=host["mac"])
        move(node, "manage")
        move(node, "provide")
    baremetal.update_node(node, instance_info=job["instanceInfo"])
    move(node, "active")


def down(host):
    move(host["name"], "deleted")
    baremetal.delete_node(host["name"])


with ThreadPoolExecutor(1 if job.get("oneByOne") else job.get("threads", len(job["hosts"]))) as pool:
    list(pool.map({"up": up, "down": down}[sys.argv[1]], job["hosts"]))
