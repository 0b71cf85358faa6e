// npm run archives -- TARBALL [FOLDER]: makes the archives that `pulumi plugin install` takes, from `npm pack`'s tarball.
import { copyFileSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { EXECUTABLE } from "../../provider/project";
import { run, tempFolder } from "../lab/process";

/** Pulumi asks for an archive by platform. The plugin is JavaScript alone, so all have the same content. */
const PLATFORMS = ["linux-amd64", "linux-arm64", "darwin-amd64", "darwin-arm64"];
const INSTALLED = "node_modules/pulumi-baremetal";

async function makeArchives(tarball: string, out: string) {
  const { path: cwd, remove } = tempFolder("plugin");
  // The plugin has what it needs of its peer, @pulumi/pulumi, bundled.
  const flags = ["--omit=peer", "--no-bin-links", "--no-audit", "--no-fund"];
  await run("npm", ["install", "--prefix", cwd, ...flags, tarball], { cwd });
  const launcher = `#!/usr/bin/env node\nrequire("./${INSTALLED}/bin/${EXECUTABLE}");\n`;
  writeFileSync(join(cwd, EXECUTABLE), launcher, { mode: 0o755 });
  // npm's hidden lock file names the tarball's path and the registry of whoever makes the release.
  await run("tar", ["-czf", "plugin.tar.gz", "--exclude=.package-lock.json", EXECUTABLE, "node_modules"], { cwd });

  const { version } = JSON.parse(readFileSync(join(cwd, INSTALLED, "package.json"), "utf8"));
  for (const platform of PLATFORMS) {
    const archive = join(out, `${EXECUTABLE}-v${version}-${platform}.tar.gz`);
    copyFileSync(join(cwd, "plugin.tar.gz"), archive);
    console.log(archive);
  }
  remove();
}

const [tarball, out = "."] = process.argv.slice(2);
if (!tarball) throw new Error("Give the tarball that `npm pack` made: npm run archives -- TARBALL [FOLDER]");
void makeArchives(resolve(tarball), resolve(out));
