const pulumi = require("@pulumi/pulumi");
const { ironic } = require("pulumi-baremetal");

const image = { source: `${process.env.LAB_IMAGES}/one.qcow2`, checksum: "1".repeat(64) };

module.exports = async () => ({
  states: Array.from({ length: new pulumi.Config().requireNumber("count") }, (_, index) => {
    const name = `${pulumi.getStack()}-${index}`;
    const node = new ironic.Node(name, { driver: "fake-hardware" });
    return new ironic.Deployment(name, { node: node.id, image }).currentProvisionState;
  }),
});
