// Which part of the source may import which. `npm run lint` checks it.
const CORE = ["runtime", "schema", "resource", "safety", "lifecycle"];
const SERVICES = ["ironic", "libvirt"];
const PULUMI = "node_modules/@pulumi/";
const GRPC = "node_modules/(@grpc|google-protobuf)/";

const core = "provider/core/";
const catalog = "provider/catalog\\.ts";
const project = "provider/project\\.ts";
const network = "provider/network/";
const site = "provider/site/";
const cloudInit = "provider/cloud-init/";
const bothHosts = "provider/hosts/[^/]+\\.ts";
const dynamicContext = "provider/hosts/dynamic/context\\.ts";
const exportedState = "provider/hosts/exported-state\\.ts";
const services = SERVICES.map((service) => `provider/${service}/`);

/** Each part, with what it may import beside itself and ordinary libraries. */
const PARTS = [
  ...CORE.map((layer, at) => [`${core}${layer}/`, CORE.slice(0, at).map((below) => `${core}${below}/`)]),
  ...services.flatMap((service) => [
    [`${service}client/`, [core]],
    [`${service}(?!client/)`, [`${service}client/`, cloudInit, network, core]],
  ]),
  [cloudInit, [network, core]],
  [network, [core]],
  [catalog, [...services, core]],
  [project, [core]],
  ["provider/inventory/", ["provider/ironic/client/", network, core]],
  [site, ["provider/ironic/client/", core]],
  ["provider/cli/", [catalog, ...services, site, "provider/inventory/", dynamicContext, exportedState, project, core]],
  [bothHosts, [dynamicContext, project, core]],
  ["provider/hosts/plugin/", [catalog, bothHosts, core, PULUMI, GRPC]],
  ["provider/hosts/dynamic/", [catalog, bothHosts, project, core, PULUMI]],
  ["sdk/", ["provider/hosts/dynamic/", "provider/inventory/", network, project, core, PULUMI]],
];

module.exports = {
  forbidden: [
    ...PARTS.map(([part, allowed]) => ({
      name: `imports of ${part}`,
      severity: "error",
      from: { path: `^${part}` },
      to: { path: ["^(provider|sdk|test|tools)/", PULUMI, GRPC], pathNot: [part, ...allowed] },
    })),
    {
      name: "no import circle of values",
      severity: "error",
      from: { path: "^(provider|sdk)/" },
      to: { circular: true, viaOnly: { dependencyTypesNot: ["type-only"] } },
    },
    {
      name: "no import circle in provider/ironic, even of types",
      severity: "error",
      from: { path: "^provider/ironic/" },
      to: { circular: true },
    },
    {
      name: "the oracle shares no code with what it judges",
      severity: "error",
      from: { path: "^tools/oracle/" },
      to: { path: "^(provider|sdk)/", reachable: true },
    },
    {
      name: "every module belongs to a part",
      severity: "error",
      from: { path: "^provider/", pathNot: PARTS.map(([part]) => `^${part}`) },
      to: {},
    },
  ],
  options: { tsPreCompilationDeps: true, doNotFollow: { path: "node_modules" } },
};
