import { z } from "zod";
import { defineResource } from "../../../core/resource/contract";
import { object, optional, required, text } from "../../../core/schema/fields";
import { markedMap } from "../../client/marks";
import { name, trait } from "../../client/names";
import type { ListedStep } from "../../client/types";
import { deployStep, stepFields } from "../steps";
import { stepListBehaviour } from "./behaviour";
import { nameOf } from "./steps";

const extra = optional(markedMap, "Free-form data. Only the keys given here are managed.");
const timeouts = { create: 10, update: 10, delete: 10 };

function checkSteps(steps: ListedStep[], complain: (path: (string | number)[], message: string) => void): void {
  if (steps.length === 0) complain(["steps"], "needs at least one step");
  steps.map(nameOf).forEach((step, index, all) => {
    if (all.indexOf(step) < index) complain(["steps", index], `repeats ${step}, which Ironic allows once`);
  });
}

const runbookStep = object("RunbookStep", {
  ...stepFields,
  order: optional(z.int().min(0), "Lower runs earlier. Defaults to its place in the list, from 1."),
});

const runbookFields = {
  name: optional(
    name,
    "Its name. Before API 1.112, the trait that a node needs to run it. Defaults to the Pulumi name.",
  ),
  description: optional(text.max(255), "A description."),
  disableRamdisk: optional(z.boolean(), "Whether the runbook runs without booting the agent.", { default: false }),
  public: optional(z.boolean(), "Whether every project may read the runbook.", { default: false }),
  owner: optional(text.max(255), "The project that owns the runbook in Ironic. This is not the provider's `owner`."),
  extra,
};

export const runbook = defineResource(
  {
    token: "baremetal:ironic:Runbook",
    noun: "runbook",
    description:
      "A named list of clean or service steps, which operators can run on the nodes that have one of its traits.",
    importId: "name or UUID",
    named: true,
    timeouts,
    inputs: {
      ...runbookFields,
      steps: required(z.array(runbookStep), "The steps."),
      traits: optional(
        z.array(trait),
        "A node needs one of these traits to run the runbook. Traits that are not listed are left alone.",
        {
          key: (item) => item,
        },
      ),
    },
    check({ steps, owner, public: isPublic }, complain) {
      checkSteps(steps, complain);
      if (isPublic && owner) complain("owner", "cannot be given for a public runbook");
    },
    outputs: { uuid: required(z.string(), "The runbook's UUID.") },
  },
  stepListBehaviour({ collection: "runbooks", noun: "runbook", since: 92, fields: runbookFields }),
);

const templateFields = {
  name: optional(trait, 'The trait that selects it, such as "CUSTOM_HYPERTHREADING_OFF". Defaults to the Pulumi name.'),
  extra,
};

export const deployTemplate = defineResource(
  {
    token: "baremetal:ironic:DeployTemplate",
    noun: "deploy template",
    description: "Deploy steps that Ironic adds to each deployment which lists its name in `instanceInfo.traits`.",
    importId: "name or UUID",
    named: true,
    timeouts,
    inputs: { ...templateFields, steps: required(z.array(deployStep), "The steps.") },
    check: ({ steps }, complain) => checkSteps(steps, complain),
    outputs: { uuid: required(z.string(), "The deploy template's UUID.") },
  },
  stepListBehaviour({ collection: "deploy_templates", noun: "deploy template", since: 55, fields: templateFields }),
);
