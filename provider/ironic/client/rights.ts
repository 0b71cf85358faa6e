const OWNER_ADMIN = "a manager or admin of the project that owns the node";
const OWNER_MEMBER = "a member of the project that owns the node";

/** Who has each right under Ironic's default policy, less the prefix "baremetal:". The first match counts. */
const HOLDERS: [RegExp, string][] = [
  [/^node:create/, "an admin of a project or of the system"],
  [/^node:delete/, "an admin of the project that owns the node, or of the system"],
  [/^node:(disable_cleaning|update_owner_provisioned|update:(chassis_uuid|shard|disable_power_off))/, "a system admin"],
  [/^deploy_template:(create|update|delete)/, "a system admin"],
  [
    /^(node:update:(owner|conductor_group|parent_node)|allocation:create_restricted|runbook:update:)/,
    "a system member",
  ],
  [/^(driver|conductor|deploy_template):|:list_all$/, "a system reader"],
  [/^port(group)?:(create|delete)/, `${OWNER_ADMIN}, or a system admin`],
  [
    /^(port(group)?:update|node:(update:driver_interfaces|traits:(set|delete)|[gs]et_boot_device))/,
    `${OWNER_ADMIN}, or a system member`,
  ],
  [/^node:(update:|set_raid_state)/, `${OWNER_MEMBER}, or of the system`],
  [
    /^node:(update_instance_info|set_provision_state|(set|clear)_maintenance|validate|vif:(attach|detach))/,
    `${OWNER_MEMBER}, a manager or admin of the project that leases it, or a system member`,
  ],
  [/^node:(update|set_)/, "a member of the project that owns or leases the node, or of the system"],
  [/^node:(get:|history|inventory)/, "a reader of the project that owns the node, or of the system"],
  [/^runbook:(create|update|delete|use)/, "a manager of the project that owns the runbook, or a system member"],
  [/^allocation:(create|update|delete)/, "a member of a project or of the system"],
  [/:(get|list)$/, "a reader of a project or of the system"],
];

/** Says that the login lacks a right, such as "baremetal:node:create", and who would have it. */
export function lacking(right: string): string {
  const holder = HOLDERS.find(([pattern]) => pattern.test(right.replace(/^baremetal:/, "")))?.[1];
  return `this login lacks the right ${right}${holder ? `, which by default takes ${holder}` : ""}`;
}
