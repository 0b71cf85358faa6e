// What host files call the way in which a machine is driven. Every format looks its names up here.
import { BMC_SCHEMES } from "../ironic/client/bmc";

export interface Driver {
  /** Ironic's hardware type. */
  type: string;
  /** The scheme of its BMC's address, if `bmc` has one for it. */
  scheme?: string;
  /** How its keys in `driver_info` start. The first that a node has is its BMC. */
  prefixes: string[];
  /** Its other names, such as those of the drivers that came before hardware types. */
  names?: RegExp;
  /** The BMCs that a sheet may name in place of a driver. */
  products?: RegExp;
}

const DRIVERS: Driver[] = [
  {
    type: "ipmi",
    scheme: "ipmi",
    prefixes: ["ipmi"],
    names: /(^|_)(ipmi(tool|native)?|pyghmi)(_|$)/,
    products: /^ipmi/,
  },
  { type: "intel-ipmi", scheme: "ipmi", prefixes: ["ipmi"] },
  { type: "redfish", scheme: "redfish", prefixes: ["redfish"], names: /_redfish$/, products: /^(ilo( ?[5-7])?|xcc)$/ },
  {
    type: "idrac",
    scheme: "idrac-redfish",
    prefixes: ["redfish", "drac"],
    names: /(^|_)i?drac(_|$)/,
    products: /^i?drac ?\d*$/,
  },
  { type: "ilo", scheme: "ilo4", prefixes: ["ilo"], names: /_ilo$/, products: /^ilo 4$/ },
  { type: "ilo5", scheme: "ilo5", prefixes: ["ilo"] },
  { type: "irmc", scheme: "irmc", prefixes: ["irmc"], names: /_irmc$/ },
  { type: "ibmc", scheme: "ibmc", prefixes: ["ibmc"] },
  { type: "snmp", prefixes: [], names: /_snmp$/ },
  { type: "xclarity", prefixes: [] },
  { type: "manual-management", prefixes: [], names: /^(fake_pxe|manual)$/ },
  { type: "fake-hardware", prefixes: [], names: /^fake$/ },
];

export const isScheme = (name: string) => BMC_SCHEMES.includes(name.replace(/\+.*/, ""));

/** The driver that has this name, or had it. */
export const driverNamed = (name: string): Driver | undefined =>
  DRIVERS.find(({ type }) => type === name) ?? DRIVERS.find(({ names }) => names?.test(name));

/** The driver for a kind of BMC. "iDRAC" or "iLO" names a product, whose current protocol is Redfish. */
export const driverOfProduct = (name: string) => DRIVERS.find(({ products }) => products?.test(name));

/** A site's own hardware type is taken to have the keys of the one that its name contains. */
export const prefixesOf = (name: string) =>
  (driverNamed(name) ?? DRIVERS.find(({ type }) => name.includes(type)))?.prefixes ?? [];

export const needsNoBmc = ({ type }: Driver) => type === "manual-management" || type === "fake-hardware";

/** Whether a name has the form of the drivers that came before hardware types. */
export const isClassic = (name: string) => /^(pxe|agent|iscsi|fake)_/.test(name);

export const noSuchDriver = (name: string) =>
  `is ${name}, a driver that Ironic no longer has; use ipmi, redfish or idrac`;

export const viaRedfish = (name: string) => `the driver ${name} is driven by Redfish, since Ironic has dropped WS-Man`;
