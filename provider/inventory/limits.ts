/** What keeps a mistaken file from taking all memory. Each leaves room for 10,000 hosts. */
export const LIMITS = {
  bytes: 32 * 1024 * 1024,
  /** Levels of maps and lists. */
  depth: 64,
  /** In a JSON file, or added by the aliases of a YAML file. */
  values: 2_000_000,
  /** Keys, values, signs, indents and line breaks in a YAML file. */
  tokens: 5_000_000,
  rows: 200_000,
  rowLength: 64 * 1024,
};

export const spell = (count: number) => count.toLocaleString("en-US");

export const TOO_DEEP = `maps and lists are nested deeper than the limit of ${LIMITS.depth} levels`;
export const TOO_MANY = `the file has more than the limit of ${spell(LIMITS.values)} values; split it`;
