const MOST_TEXTS = 1000;

/** One change reads the same XML several times, and parsing it costs more than fetching it. Results must not be edited. */
export function memoised<T>(parse: (text: string) => T): (text: string) => T {
  const known = new Map<string, T>();
  return (text) => {
    if (!known.has(text)) {
      if (known.size === MOST_TEXTS) known.clear();
      known.set(text, parse(text));
    }
    return known.get(text) as T;
  };
}
