import { z } from "zod";
import { jsonMap, object, optional, required, text } from "../../core/schema/fields";

// The inputs that name a clean, deploy or service step.

export const stepFields = {
  interface: required(
    z.enum(["bios", "deploy", "firmware", "management", "power", "raid", "vendor"]),
    "The interface that has the step.",
  ),
  step: required(text, "The step's name."),
  args: optional(jsonMap, "The step's arguments."),
};

export const cleanStep = object("CleanStep", stepFields);

export const deployStep = object("DeployStep", {
  ...stepFields,
  priority: required(z.int().min(0), "Higher runs earlier, and 0 turns the step off."),
});
