// What a machine is handed. Inputs are mended and judged only when they are written: marks and state keep them as
// declared, so a new mend is no edit, and a new refusal does not stop the stack of a machine that already runs.
import { Refusal } from "../core/runtime/errors";
import { type Bag, compact, isBag } from "../core/runtime/values";
import { type HostNetwork, toDriveNetwork } from "../network";
import { networkConfigFlaw, networkDataFlaw } from "./raw-network";
import { isCloudConfig, isForeign, mendUserData, userDataFlaw } from "./user-data";
import { parseYaml } from "./yaml";

export { isGzip, mendUserData } from "./user-data";

export interface DriveInputs {
  userData?: string | Bag;
  vendorData?: Bag;
  networkData?: Bag;
  network?: HostNetwork;
}

/** A seed's files, or a config drive's inputs. */
interface Handed extends Omit<DriveInputs, "vendorData"> {
  vendorData?: string | Bag;
  metaData?: string | Bag;
  networkConfig?: string;
}

/** Of a config drive's vendor data, cloud-init reads only this key: one document, or a list of them. */
const VENDOR_KEY = "cloud-init";

function documentsIn(vendorData: string | Bag = {}): (string | Bag)[] {
  if (typeof vendorData === "string") return [mendUserData(vendorData)];
  const documents = [vendorData[VENDOR_KEY] ?? (isCloudConfig(vendorData) ? vendorData : [])].flat();
  return documents.map((document) => mendUserData(isBag(document) ? document : String(document)));
}

/** The parts of a config drive that may differ from the inputs of the same names. */
export function toConfigDrive({ userData, vendorData, networkData, network }: DriveInputs) {
  const typed = network && toDriveNetwork(network);
  const documents = [...documentsIn(vendorData), ...(typed?.bootHook ? [typed.bootHook] : [])];
  return {
    userData: userData && mendUserData(userData),
    networkData: networkData ?? typed?.networkData,
    vendorData:
      documents.length > 0
        ? { ...vendorData, [VENDOR_KEY]: documents.length > 1 ? documents : documents[0] }
        : vendorData,
  };
}

function metaDataFlaw(text: string): string | undefined {
  const { value, flaw } = parseYaml(text);
  return value == null || isBag(value) ? flaw : 'is not a mapping. Write it as lines of "key: value"';
}

/** Refuses what the machine would ignore, and returns what else to say. The inputs in `unknown` are not judged. */
export function reviewForCloudInit(inputs: Handed, unknown: readonly string[]): string[] {
  const known: Handed = Object.fromEntries(Object.entries(inputs).filter(([input]) => !unknown.includes(input)));
  const { vendorData, metaData, networkData, networkConfig } = known;
  const userData = mendUserData(known.userData ?? "");
  const flaws = compact({
    userData: userDataFlaw(userData),
    vendorData: documentsIn(vendorData).map(userDataFlaw).find(Boolean),
    metaData: typeof metaData === "string" ? metaDataFlaw(metaData) : undefined,
    networkData: networkData && networkDataFlaw(networkData),
    networkConfig: networkConfig === undefined ? undefined : networkConfigFlaw(networkConfig),
  });
  const reasons = Object.entries(flaws).map(([input, flaw]) => `${input} ${flaw}.`);
  if (reasons.length > 0) throw new Refusal(reasons.join("\n"));
  return isForeign(userData)
    ? [
        'userData is passed on as it is. cloud-init will ignore it, since it does not begin with "#cloud-config" or "#!"',
      ]
    : [];
}
