import type { Module } from "../core/resource/contract";
import { config } from "./client/config";
import { getDomainAddresses, getHostInfo } from "./functions";
import { cloudInitDisk } from "./resources/cloud-init-disk";
import { domain } from "./resources/domain";
import { network } from "./resources/network";
import { pool } from "./resources/pool";
import { snapshot } from "./resources/snapshot";
import { volume } from "./resources/volume";

export const libvirt: Module = {
  config,
  resources: [domain, volume, pool, network, cloudInitDisk, snapshot],
  functions: [getHostInfo, getDomainAddresses],
};
