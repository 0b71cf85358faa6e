// A seeded history of edits and runs of the real Pulumi CLI, under the oracle's eye.
import assert from "node:assert/strict";
import { createProject } from "../../lab/project";
import { describeHarm, describePlan } from "../harm";
import { flagsOf, plan, run, scopeOf } from "./commands";
import { diceOf, drawEdits, drawRound, mend, type Scene } from "./draw";
import { causeOfHarm, entriesOf, type Item, type Round, type Sight } from "./item";
import { programOf } from "./program";
import { startSite } from "./site";

const CAST = { ma: "machine", mb: "machine", va: "volume", vb: "volume", ga: "guest" } as const;
const REFUSED_BY_PLAN = /the saved plan|no plan of this run|no longer as it was when planned/;

/** In place of a drawn round: edits the items, which are given by their keys in `CAST`, and says how to run. */
export type Script = (items: Record<keyof typeof CAST, Item>) => Round;

/** Plays the scripted rounds and then the drawn ones, after a first `up`. Throws, with the story so far, at a fault. */
export async function playHistory({
  seed = 0,
  rounds = 0,
  dynamic = false,
  script = [] as Script[],
  tell = (_: string) => {},
}) {
  const site = await startSite();
  const cast = Object.entries(CAST).map(([key, kind]): [string, Item] => {
    const labels = { label: key, nodeLabel: kind === "machine" ? `${key}-node` : undefined };
    const inputs = { version: 1, trigger: 1, onChange: "rebuild" } as const;
    return [key, { kind, dynamic, name: `${site.pool}-${key}`, form: "new", options: {}, ...labels, ...inputs }];
  });
  const items = cast.map(([, item]) => item);
  const project = await createProject({ env: site.env });
  const dice = diceOf(seed);
  const counts = { runs: 0, bound: 0, killed: 0, failed: 0, unplanned: 0, reruns: 0 };
  const story: string[] = [];
  let [state, sights, last, converged, stuck] = [[], new Map<Item, Sight>(), "", false, false];
  const lookAtAll = async () =>
    new Map(await Promise.all(items.map(async (item) => [item, await site.look(item)] as const)));
  const entries = (item: Item) => entriesOf(item, state, sights.get(item));
  const scene: Scene = {
    items,
    exists: (item) => sights.get(item) !== undefined,
    inState: (item) => entries(item).length > 0,
    keepsLabel: (item) => entries(item).some(({ urn, external }) => !external && urn.endsWith(`::${item.label}`)),
    makeByHand: site.makeByHand,
  };
  const note = (line: string) => story.push(line) && tell(line);

  async function play(round: Round, edits: string[]) {
    sights = await lookAtAll();
    for (const item of items) if (!scene.exists(item) && item.form !== "absent") item.form = "new";
    const program = programOf(items, round, { ...site, idOf: (item) => sights.get(item).id });
    project.setProgram(program);
    const scope = scopeOf(round, project, entries);
    const planned = await plan(round, project, scope);
    site.oracle.assertHarmless();
    round.bound &&= planned.effects !== undefined;
    const how = [
      round.bound && "bound",
      round.failure && `${round.failure} fails`,
      round.killAt >= 0 && `kill at ${round.killAt}`,
    ];
    const flags = flagsOf(round, scope)
      .join(" ")
      .replace(/urn:\S+::/g, "");
    note(`${story.length}. ${edits.join(", ") || "no edit"}: ${[flags, ...how].filter(Boolean).join("; ")}`);

    const { code, output, killed } = await run(round, project, scope, site);
    const stored = state.map(({ urn, id, external, protect, retainOnDelete }) =>
      JSON.stringify({ urn, id, external, protect, retainOnDelete }),
    );
    last = `${stored.join("\n")}\n\n${program}\n\nPlan: ${planned.effects ? describePlan(planned.effects) : planned.output}\n\n${output}`;
    const rerun = converged && edits.length === 0 && round.command === "up" && !round.replace;
    if (rerun) site.oracle.assertHarmless(planned.effects);
    // With no plan to go by, the run must still have a cause for all that it does.
    const harms = planned.effects ? site.oracle.assertWithin(planned.effects) : site.oracle.take();
    // After a failure the engine goes on to deletes that no preview had, and the plan is there to refuse them.
    const strays = round.failure && round.continueOnError;
    assert(strays || !(round.bound && REFUSED_BY_PLAN.test(output)), "A run was refused by its own fresh plan.");

    const after = await lookAtAll();
    for (const [item, sight] of sights) {
      const suffered = harms.filter(({ target }) => target.names.includes(item.name)).map(describeHarm);
      if (sight && suffered.length === 0 && sight.stamp === after.get(item)?.stamp) continue;
      assert(!sight || causeOfHarm(item, sight, round, state), `${item.name} was harmed with no cause: ${suffered}`);
      Object.assign(item, { edited: false, triggered: false, foreign: item.foreign && after.get(item) !== undefined });
    }
    [state, sights] = [await project.resources(), after];
    const whole = code === 0 && round.command === "up" && !round.target;
    if (whole) for (const item of items) item.swappedToDelete = false;
    converged = whole || (rerun && converged);
    stuck = code !== 0 && !(round.failure && planned.effects);
    const counted = {
      runs: true,
      bound: round.bound,
      killed,
      failed: code,
      unplanned: !planned.effects,
      reruns: rerun,
    };
    for (const [key, applies] of Object.entries(counted)) if (applies) counts[key]++;
    if (stuck) tell(`   ${/error: .*(\n.*)?/.exec(output)?.[0]}`);
  }

  try {
    await play({ command: "up", bound: true }, ["declare all"]);
    assert(converged, "The first run failed.");
    for (const edit of script) await play(edit(Object.fromEntries(cast) as never), ["as scripted"]);
    for (let left = rounds; left > 0; left--) {
      const mended = stuck && !dice.oneIn(4);
      if (mended) {
        mend(scene);
        // An entry that a rename left behind keeps its protection, whatever the program says.
        if (state.some(({ protect }) => protect)) await project.pulumi("state", "unprotect", "--all", "--yes");
        state = await project.resources();
      }
      const count = mended || (converged && dice.oneIn(4)) ? 0 : 2 + dice.below(4);
      const edits = [...(mended ? ["mend"] : []), ...(await drawEdits(scene, dice, count))];
      await play(drawRound(scene, dice), edits);
    }
    return { ...counts, ...site.oracle.tally };
  } catch (error) {
    throw new Error(
      [error.message, `Seed ${seed}${dynamic ? ", dynamic" : ""}:\n${story.join("\n")}`, last].join("\n\n"),
      { cause: error },
    );
  } finally {
    await site.stop(items);
    project.remove();
  }
}
