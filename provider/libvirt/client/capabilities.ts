import { type Caller, capabilitiesXml, type Host, type Remember } from "./host";
import { ignore } from "./rpc/errors";
import { Xml } from "./xml";

const EVERY_FEATURE = 1;

export interface Capabilities {
  arch: string;
  /** Such as "apparmor" or "selinux". */
  securityModels: string[];
  guests: {
    arch: string;
    /** The domain types that libvirt offers. */
    types: string[];
    /** Whether KVM is offered and can run an ordinary guest. */
    kvm: boolean;
    machines: string[];
  }[];
}

async function ask(caller: Caller, remember: Remember): Promise<Capabilities> {
  const xml = Xml.parse(await remember(capabilitiesXml));
  const accelerates = await hasVirtualisation(caller, xml.find("host/cpu"));
  return {
    arch: xml.get("host/cpu/arch") ?? "x86_64",
    securityModels: xml.all("host/secmodel/model").map(({ text }) => text),
    guests: xml.all("guest/arch").map((arch) => {
      const types = arch.all("domain").map((domain) => domain.get("@type") ?? "");
      return {
        arch: arch.get("@name") ?? "",
        types,
        kvm: accelerates && types.includes("kvm"),
        machines: arch.all("machine").map(({ text }) => text),
      };
    }),
  };
}

/** Some cloud machines have /dev/kvm without VT-x or AMD-V. That is PVM, under which an ordinary guest hangs. */
async function hasVirtualisation(caller: Caller, cpu: Xml | undefined): Promise<boolean> {
  if (cpu?.get("arch") !== "x86_64") return true;
  const expanded = await caller.call("cpuBaseline", [String(cpu)], EVERY_FEATURE).catch(ignore());
  return (
    !expanded ||
    [cpu, Xml.parse(expanded)]
      .flatMap((one) => one.all("feature"))
      .some((feature) => ["vmx", "svm"].includes(feature.get("@name") ?? "") && feature.get("@policy") !== "disable")
  );
}

export const capabilitiesOf = (host: Host) => host.remember(ask);
