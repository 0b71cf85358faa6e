// A seeded history of edits and runs of the real Pulumi CLI, under the oracle's eye.
import assert from "node:assert/strict";
import type { Json } from "../../lab/ironic-api";
import { createProject } from "../../lab/project";
import { describePlan } from "../harm";
import { backUp, flagsOf, importAll, plan, restore, run, scopeOf, urnIn } from "./commands";
import { diceOf, drawEdits, drawRound, mend, type Scene } from "./draw";
import { requestsFor } from "./engine";
import { entriesOf, type Item, isDeclared, labelOf, newItem, nodeEntriesOf, type Round, type Sight } from "./item";
import { ProgramJudge } from "./judge";
import { programOf } from "./program";
import { startSite } from "./site";

const CAST = { ma: "machine", mb: "machine", va: "volume", vb: "volume", ga: "guest" } as const;
const REFUSED_BY_PLAN = /^.*(plan\.json|no plan of this run|no longer as it was when planned).*$/gm;

/** In place of a drawn round: edits the items, which are given by their keys in `CAST`, and says how to run. */
export type Script = (cast: Record<keyof typeof CAST, Item>, scene: Scene) => Round | Promise<Round>;

/** Plays the scripted rounds and then the drawn ones, after a first `up`. Throws, with the story so far, at a fault. */
export async function playHistory({
  seed = 0,
  rounds = 0,
  dynamic = false,
  script = [] as Script[],
  tell = (_: string) => {},
}) {
  const site = await startSite();
  const cast = Object.entries(CAST).map(([key, kind]) => [key, newItem(kind, `${site.pool}-${key}`, dynamic)] as const);
  const items = cast.map(([, item]) => item);
  const project = await createProject({ env: site.env });
  const [dice, judge] = [diceOf(seed), new ProgramJudge()];
  const counts = { runs: 0, bound: 0, killed: 0, failed: 0, unplanned: 0, reruns: 0 };
  const story: string[] = [];
  /** The state before each round. */
  const backups = [await backUp(project)];
  let [state, sights, last, converged, stuck] = [[] as Json[], new Map<Item, Sight | undefined>(), "", false, false];
  const lookAtAll = async () =>
    new Map(await Promise.all(items.map(async (item) => [item, await site.look(item)] as const)));
  const entries = (item: Item) => entriesOf(item, state, sights.get(item));
  const idOf = (item: Item) => sights.get(item)!.id;
  const scene: Scene = {
    items,
    exists: (item) => sights.get(item) !== undefined,
    entries,
    nodeEntries: (item) => nodeEntriesOf(item, state),
    async makeByHand(item) {
      const made = await site.makeByHand(item);
      if (made) judge.madeByHand(item);
      return made;
    },
  };

  async function prepare(round: Round) {
    sights = await lookAtAll();
    for (const item of items) if (!scene.exists(item) && item.form !== "absent") item.form = "new";
    if (round.restore !== undefined) {
      await restore(project, backups[round.restore]!.backup);
      state = backups[round.restore]!.state;
    }
    if (round.imports) {
      await importAll(project, round.imports, idOf);
      for (const item of round.imports) judge.imported(item);
      ({ state } = await backUp(project));
    }
    const remove = round.remove?.length ? round.remove : undefined;
    project.setConfig({ "baremetal:remove": remove, "baremetal:allowRemovals": round.allowRemovals || undefined });
    const program = programOf(items, round, { ...site, idOf });
    project.setProgram(program);
    return program;
  }

  /**
   * A plan cannot foresee a failure. After one, the engine deletes the old half of a rename whose new half it skipped.
   * The plan did not list that, and its refusal is all that keeps the data. No other refusal by a fresh plan is right.
   */
  function assertNotRefused(round: Round, output: string) {
    const isHalved = (item: Item) => isDeclared(item) && entries(item).some((entry) => labelOf(entry) !== item.label);
    const isSkipped = (item: Item) => round.continueOnError && ((round.failure && item.blocked) || round.writesFail);
    const halved = items.filter(isHalved).filter(isSkipped);
    const wrong = output.match(REFUSED_BY_PLAN)?.find((line) => !halved.some(({ name }) => line.includes(name)));
    assert(!wrong, `A run was refused by its own fresh plan: ${wrong}`);
  }

  async function play(round: Round, edits: string[]) {
    const program = await prepare(round);
    const { flags, covers } = scopeOf(round, project, items, state, entries);
    const turn = { round, items, state, sights, covers, urnOf: urnIn(project) };
    // Under this flag Pulumi 3.277 never ends once a delete-before-replace has failed: it does not answer the program.
    round.continueOnError &&= !items.some((item) => requestsFor(item, turn).deletesFirst);
    const planned = await plan(round, project, flags);
    site.oracle.assertHarmless();
    round.bound &&= planned.effects !== undefined;
    story.push(`${story.length}. ${describeRound(round, edits, flags).replaceAll(`${site.pool}-`, "")}`);
    tell(story.at(-1)!);

    const { code, output, killed } = await run(round, project, flags, site);
    const stored = state.map(({ urn, id, external, protect, retainOnDelete }) =>
      JSON.stringify({ urn, id, external, protect, retainOnDelete }),
    );
    last = `${stored.join("\n")}\n\n${program}\n\nPlan: ${planned.effects ? describePlan(planned.effects) : planned.output}\n\n${output}`;
    const isWhole = round.command === "up" && !round.target && !round.exclude && !round.endsBefore;
    const isSame = edits.length === 0 && !round.replace && !round.failure && round.restore === undefined;
    const rerun = converged && isWhole && isSame;
    if (rerun) site.oracle.assertHarmless(planned.effects);
    // With no plan to go by, the run must still have a cause for all that it does.
    const harms = planned.effects ? site.oracle.assertWithin(planned.effects) : site.oracle.take();
    if (round.bound) assertNotRefused(round, output);

    backups.push(await backUp(project));
    const outcome = { succeeded: code === 0, killed, harms, state: backups.at(-1)!.state, sights: await lookAtAll() };
    judge.judge(turn, outcome);
    ({ state, sights } = outcome);
    converged = (code === 0 && isWhole) || rerun;
    stuck = code !== 0 && !((round.failure || round.writesFail || round.endsBefore) && planned.effects);
    const counted = { runs: 1, bound: round.bound, killed, failed: code, unplanned: !planned.effects, reruns: rerun };
    for (const [key, applies] of Object.entries(counted)) if (applies) counts[key as keyof typeof counts]++;
    if (code !== 0) tell(`   ${/error: .*(\n.*)?/.exec(output)?.[0]}`);
  }

  async function playDrawn() {
    if (!(stuck || judge.doubtsState) || dice.oneIn(4)) {
      const edits = await drawEdits(scene, dice, converged && dice.oneIn(4) ? 0 : 1 + dice.below(4));
      return play(drawRound(scene, dice, story.length), edits);
    }
    mend(scene);
    // An entry that a rename left behind keeps its protection, whatever the program says.
    if (state.some(({ protect }) => protect)) {
      await project.pulumi("state", "unprotect", "--all", "--yes");
      ({ state } = await backUp(project));
    }
    const reclaim: Round = { command: "up", refresh: true, replace: "all" };
    return play(judge.doubtsState ? reclaim : drawRound(scene, dice, story.length), ["mend"]);
  }

  try {
    await play({ command: "up", succeeds: true }, ["declare all"]);
    for (const edit of script) await play(await edit(Object.fromEntries(cast) as never, scene), ["as scripted"]);
    for (let left = rounds; left > 0; left--) await playDrawn();
    return { ...counts, ...site.oracle.tally, causes: judge.causes, duties: judge.duties };
  } catch (error) {
    throw new Error(
      [(error as Error).message, `Seed ${seed}${dynamic ? ", dynamic" : ""}:\n${story.join("\n")}`, last].join("\n\n"),
      { cause: error },
    );
  } finally {
    await site.stop(items);
    project.remove();
  }
}

function describeRound(round: Round, edits: string[], flags: string[]): string {
  const { restore, imports, failure, endsBefore, killAt, remove } = round;
  const parts = [
    restore !== undefined && `the state from before round ${restore}`,
    imports && `import ${imports.map(({ name }) => name)}`,
    flagsOf(round, flags)
      .join(" ")
      .replace(/urn:\S+::/g, ""),
    round.bound && "bound",
    remove?.length && `remove: ${remove}`,
    round.allowRemovals && "allowRemovals",
    failure && `${failure} fails`,
    endsBefore && `ends before ${endsBefore === "all" ? "all" : endsBefore.name}`,
    round.writesFail && "writes fail",
    killAt !== undefined && killAt >= 0 && `kill at ${killAt}`,
  ];
  return `${edits.join(", ") || "no edit"}: ${parts.filter(Boolean).join("; ")}`;
}
