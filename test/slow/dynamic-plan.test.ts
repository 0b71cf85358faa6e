import { describe } from "vitest";
import { testPlanRules } from "../e2e/plan-rules";

describe.concurrent("plan, on the dynamic host", () => testPlanRules("pulumi-baremetal/dynamic"));
