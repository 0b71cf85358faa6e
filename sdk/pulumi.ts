// The build puts this in place of each import of @pulumi/pulumi in the SDK.
module.exports = require(require("./pulumi-path").PULUMI_PATH);
