// cloud-init's own parsers, which read user data and network settings, and touch nothing on this machine.
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ensureDebianPackages, ensureMade } from "./install";
import { CACHE } from "./paths";
import { run, tempFolder } from "./process";

const IMPORTS = [
  "yaml",
  "jinja2",
  "jsonpatch",
  "jsonschema",
  "configobj",
  "requests",
  "oauthlib",
  "netifaces",
  "serial",
];

/** The package is only unpacked: installing it would run cloud-init at this machine's next boot. */
async function ensureCloudInit(): Promise<string> {
  await ensureDebianPackages(IMPORTS.map((name) => `python3-${name}`));
  const folder = join(CACHE, "cloud-init");
  await ensureMade(folder, "1", async () => {
    mkdirSync(folder, { recursive: true });
    const download = () => run("apt-get", ["download", "cloud-init"], { cwd: folder });
    await download().catch(() => run("apt-get", ["update"]).then(download));
    await run("sh", ["-c", "dpkg-deb --extract cloud-init_*.deb ."], { cwd: folder });
  });
  return join(folder, "usr/lib/python3/dist-packages");
}

const DISTRIBUTIONS = { eni: "debian", netplan: "ubuntu", sysconfig: "rhel", "network-manager": "fedora" };

export const RENDERERS = Object.keys(DISTRIBUTIONS) as (keyof typeof DISTRIBUTIONS)[];

export interface Conversion {
  kind: "yaml" | "network_data.json";
  renderer: (typeof RENDERERS)[number];
  /** The machine's interfaces: a MAC for each name. */
  interfaces: Record<string, string>;
}

/** The files that cloud-init would write, by path. */
export async function convertNetwork(text: string, { kind, renderer, interfaces }: Conversion) {
  const env = { PYTHONPATH: await ensureCloudInit() };
  const { path, remove } = tempFolder("net-convert");
  try {
    const [input, output] = [join(path, "input"), join(path, "output")];
    writeFileSync(input, text);
    const macs = Object.entries(interfaces).flatMap(([name, mac]) => ["--mac", `${name},${mac}`]);
    const from = ["--network-data", input, "--kind", kind, ...macs];
    const to = ["--directory", output, "--distro", DISTRIBUTIONS[renderer], "--output-kind", renderer];
    await run("/usr/bin/python3", ["-m", "cloudinit.cmd.devel.net_convert", ...from, ...to], { env });
    const files = readdirSync(output, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
    const paths = files.map(({ parentPath, name }) => join(parentPath, name));
    return Object.fromEntries(paths.map((file) => [file.slice(output.length), readFileSync(file, "utf8")]));
  } finally {
    remove();
  }
}

const READ_USER_DATA = `
import json, sys
from cloudinit import helpers, sources, user_data, util

def parts(data):
    if isinstance(data, dict):
        data = sources.convert_vendordata(data)
    for part in user_data.UserDataProcessor(helpers.Paths({})).process(data).walk():
        kind = part.get_content_type()
        if kind.startswith("multipart/") or kind in ("text/x-not-multipart", "text/plain"):
            continue
        text = util.decode_binary(util.fully_decoded_payload(part))
        content = util.load_yaml(text) if kind == "text/cloud-config" else text
        if content is not None:
            yield {"type": kind, "content": content}

print(json.dumps([list(parts(data)) for data in json.load(sys.stdin)]))
`;

/** For each text of user data, or object of a config drive's vendor data: the parts that cloud-init would act on. */
export async function readUserData(all: unknown[]): Promise<{ type: string; content: unknown }[][]> {
  const env = { PYTHONPATH: await ensureCloudInit() };
  return JSON.parse(await run("/usr/bin/python3", ["-c", READ_USER_DATA], { env, input: JSON.stringify(all) }));
}
