import type { Module } from "../core/resource";
import { config } from "./config";

export const libvirt: Module = { config, resources: [], functions: [] };
