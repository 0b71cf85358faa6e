import { z } from "zod";
import { optional } from "../../core/schema/fields";

export const wipeConfig = z.object({
  maxWipesPerRun: optional(
    z.int().min(0),
    "The most machines that one run may clean or re-image. A preview that needs more fails and lists them. Unlimited if unset.",
  ),
});
