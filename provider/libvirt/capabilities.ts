import type { Caller, Host } from "./host";
import { Xml } from "./xml";

export interface Capabilities {
  arch: string;
  /** Such as "apparmor" or "selinux". */
  securityModels: string[];
  guests: { arch: string; kvm: boolean; machines: string[] }[];
}

async function ask(caller: Caller): Promise<Capabilities> {
  const xml = Xml.parse(await caller.call("capabilities"));
  return {
    arch: xml.get("host/cpu/arch") ?? "x86_64",
    securityModels: xml.all("host/secmodel/model").map(({ text }) => text),
    guests: xml.all("guest/arch").map((arch) => ({
      arch: arch.get("@name") ?? "",
      kvm: arch.all("domain").some((domain) => domain.get("@type") === "kvm"),
      machines: arch.all("machine").map(({ text }) => text),
    })),
  };
}

export const capabilitiesOf = (host: Host) => host.remember(ask);
