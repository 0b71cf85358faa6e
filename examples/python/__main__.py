import pulumi
from pulumi_baremetal import ironic

# For a real machine, give `bmc={"address": ..., "username": ..., "password": ...}` in place of `driver`.
node = ironic.Node(
    pulumi.Config().get("nodeName") or "python-0",
    driver="fake-hardware",
    resource_class="example",
    root_device={"by_path": "/dev/disk/by-path/pci-0000:00:1f.2-ata-1"},
)

pulumi.export("uuid", node.id)
pulumi.export("state", node.current_provision_state)
