import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { ensureVenv } from "../../lab/install";
import { run, tempFolder } from "../../lab/process";
import { type Contender, INSTANCE_INFO } from "../site";

// Enough to keep the processors busy while other forks sleep between polls.
const FORKS = 32;
// Without cached bytecode, every start would compile the SDK again.
export const PYTHON = { PYTHONDONTWRITEBYTECODE: undefined };

export const ensureSdk = () => ensureVenv("openstacksdk", ["openstacksdk==4.27.0"]);
// This Ansible's openstack.cloud cannot load the newest SDK.
const ensureAnsible = () => ensureVenv("ansible", ["ansible==12.3.0", "openstacksdk==4.8.0"]);

export const openstacksdk: Contender = async ({ proxy, hosts }, job) => {
  const python = join(await ensureSdk(), "python");
  const input = JSON.stringify({ ...job, hosts, endpoint: proxy.endpoint, instanceInfo: INSTANCE_INFO });
  const script = (verb: string) => () => run(python, [join(__dirname, "fleet.py"), verb], { input, env: PYTHON });
  return { up: script("up"), down: script("down") };
};

export const ansible: Contender = async ({ proxy, hosts }) => {
  const bin = await ensureAnsible();
  const folder = tempFolder("ansible").path;
  const inventory = join(folder, "inventory.json");
  const all = {
    hosts: Object.fromEntries(hosts.map(({ name, mac }) => [name, { mac }])),
    vars: { endpoint: proxy.endpoint, instance_info: INSTANCE_INFO, ansible_python_interpreter: join(bin, "python") },
  };
  writeFileSync(inventory, JSON.stringify({ all }));
  const env = { ...PYTHON, ANSIBLE_HOME: folder, ANSIBLE_PIPELINING: "true", LC_ALL: "C.UTF-8" };
  const args = [join(__dirname, "fleet.yml"), "--inventory", inventory, "--forks", String(FORKS)];
  const play = (tag: string) => () => run(join(bin, "ansible-playbook"), [...args, "--tags", tag], { env });
  return { up: play("up"), down: play("down") };
};
