// What the oracle sees on the wire, and how that is held against a plan's JSON.

export interface Target {
  noun: string;
  /** All that it goes by: name, UUID, path. The first is for messages. */
  names: string[];
}

export interface Harm {
  harm: "erase" | "interrupt";
  /** The request, in the server's words. */
  request: string;
  target: Target;
  /** The guests that suffer from it. A plan may name all of these in place of the target. */
  victims?: Target[];
}

/** Says, from the server's state just before a request, what that would do if the server accepts it. */
export interface Judge<Request> {
  harmOf(request: Request): Promise<Harm | undefined>;
  accepted(request: Request): boolean;
  /** What has been made so far is now in its owner's hands, and may hold data. */
  handOver?(): void;
}

/** An effect in the JSON of `pulumi-baremetal plan`. */
export interface Named {
  harm: string;
  action: string;
  object: { noun: string; name: string; id?: string };
}

const NOT_KNOWN_YET = "(not known yet)";

export const describeHarm = ({ harm, request, target }: Harm) =>
  `${request} would ${harm} ${target.noun} ${target.names[0]}`;

export const describePlan = (plan: Named[]) =>
  plan.map(({ harm, action, object }) => `${action} ${object.noun} ${object.name} (${harm})`).join("; ") || "nothing";

/** An erase covers an interrupt. An effect on an object with no name yet covers one object, and no second. */
export function unnamedIn(plan: Named[], harms: Harm[]): Harm[] {
  const standsFor = new Map<Named, string>();

  function isNamed(harm: Harm["harm"], { noun, names }: Target): boolean {
    const severe = plan.filter((effect) => effect.object.noun === noun && ["erase", harm].includes(effect.harm));
    if (severe.some(({ object }) => names.includes(object.id ?? object.name))) return true;
    const blanks = severe.filter(({ object }) => object.name === NOT_KNOWN_YET);
    const blank = blanks.find((one) => standsFor.get(one) === names[0]) ?? blanks.find((one) => !standsFor.has(one));
    if (blank) standsFor.set(blank, names[0]!);
    return blank !== undefined;
  }

  return harms.filter(
    ({ harm, target, victims }) => !isNamed(harm, target) && !victims?.every((victim) => isNamed(harm, victim)),
  );
}
