import { expect, test } from "vitest";
import { BMC_SCHEMES, bmc, bmcSettings } from "../../../provider/ironic/client/bmc";

const info = (address, more = {}) => bmcSettings({ address, ...more }).driverInfo;
const complaint = (value) => bmc.safeParse(value).error?.issues[0].message;

const SCHEMES = [
  ["ipmi", "ipmi", "ipxe", "ipmi"],
  ["libvirt", "ipmi", "ipxe", "ipmi"],
  ["redfish", "redfish", "ipxe", "redfish"],
  ["redfish-virtualmedia", "redfish", "redfish-virtual-media", "redfish"],
  ["redfish-uefihttp", "redfish", "redfish-https", "redfish"],
  ["ilo5-redfish", "redfish", "ipxe", "redfish"],
  ["ilo5-virtualmedia", "redfish", "redfish-virtual-media", "redfish"],
  ["idrac-redfish", "idrac", "ipxe", "redfish"],
  ["idrac-virtualmedia", "idrac", "idrac-redfish-virtual-media", "redfish"],
  ["idrac", "idrac", "ipxe", "drac"],
  ["ibmc", "ibmc", "ipxe", "ibmc"],
  ["ilo4", "ilo", "ilo-ipxe", "ilo"],
  ["ilo4-virtualmedia", "ilo", "ilo-virtual-media", "ilo"],
  ["ilo5", "ilo5", "ilo-ipxe", "ilo"],
  ["irmc", "irmc", "ipxe", "irmc"],
];

test.each(SCHEMES)("%s means the driver %s, booting by %s", (scheme, driver, boot, prefix) => {
  expect(bmcSettings({ address: `${scheme}://bmc.example`, username: "u", password: "p" })).toMatchObject({
    driver,
    interfaces: { boot },
    driverInfo: {
      [`${prefix}_address`]: expect.stringContaining("bmc.example"),
      [`${prefix}_username`]: "u",
      [`${prefix}_password`]: "p",
    },
  });
});

test("no scheme is left untested", () => expect(SCHEMES.map(([scheme]) => scheme)).toEqual(BMC_SCHEMES));

test.each([
  ["10.0.0.5", "10.0.0.5", "623"],
  ["bmc.example:6230", "bmc.example", "6230"],
  ["ipmi:bmc.example", "bmc.example", "623"],
  ["ipmi:10.0.0.5:624", "10.0.0.5", "624"],
  ["IPMI://[fd00::5]:6230", "fd00::5", "6230"],
  ["[fd00::5]", "fd00::5", "623"],
  ["fd00::5", "fd00::5", "623"],
])("%s is IPMI at %s, port %s", (address, ipmi_address, ipmi_port) => {
  expect(info(address)).toEqual({ ipmi_address, ipmi_port, ipmi_priv_level: "ADMINISTRATOR" });
});

test("IPMI takes its privilege level from the query", () => {
  expect(info("ipmi://h?privilegelevel=operator").ipmi_priv_level).toBe("OPERATOR");
});

test.each([
  ["redfish://h/redfish/v1/Systems/1", { redfish_address: "https://h", redfish_system_id: "/redfish/v1/Systems/1" }],
  ["redfish+http://[fd00::5]:8000/redfish/v1/", { redfish_address: "http://[fd00::5]:8000" }],
  ["idrac+http://h:81/wsman", { drac_address: "h", drac_port: "81", drac_path: "/wsman", drac_protocol: "http" }],
  ["ilo4+https://h:8443", { ilo_address: "h", client_port: "8443" }],
  ["irmc://h:443", { irmc_address: "h", irmc_port: "443", ipmi_address: "h" }],
])("%s is located by %j", (address, expected) => expect(info(address)).toEqual(expected));

test("a BMC's certificate is checked unless that is turned off", () => {
  expect(info("redfish://h", { disableCertificateVerification: false })).not.toHaveProperty("redfish_verify_ca");
  expect(info("redfish://h", { disableCertificateVerification: true }).redfish_verify_ca).toBe(false);
  expect(info("redfish://h", { caPath: "/etc/bmc.pem" }).redfish_verify_ca).toBe("/etc/bmc.pem");
  expect(complaint({ address: "h", caPath: "-----BEGIN CERTIFICATE-----" })).toMatch(/not PEM/);
});

test.each([
  ["https://h/redfish/v1", /redfish\+https/],
  ["redfsh://h", /unknown scheme "redfsh"; use one of ipmi/],
  ["redfish://admin:hunter2@h", /must not hold credentials/],
  ["admin:hunter2", /an unknown scheme/],
  ["redfish://admin:hunter2", /port/],
  ["redfish://fd00::5/redfish/v1", /brackets/],
  ["ipmi+https://h", /cannot use \+https/],
  ["ipmi://10.0.0.256", /no valid host/],
  ["ipmi://h:65536", /port/],
  ["ipmi://h?privilegelevel=root", /privilegelevel/],
  ["", /no valid host/],
])("%j is refused without being quoted", (address, message) => {
  expect(complaint({ address })).toMatch(message);
  expect(complaint({ address })).not.toContain("hunter2");
});
