export function formatDuration(milliseconds: number): string {
  const seconds = Math.round(milliseconds / 1000);
  const parts = { h: Math.floor(seconds / 3600), m: Math.floor(seconds / 60) % 60, s: seconds % 60 };
  return Object.entries(parts).reduce((spelt, [unit, count]) => (count ? spelt + count + unit : spelt), "") || "0s";
}

const DAY_MS = 86_400_000;

/** A time since something, which a server's clock that is ahead of ours can make negative. */
export function formatAge(milliseconds: number): string {
  return milliseconds > 2 * DAY_MS
    ? `${Math.floor(milliseconds / DAY_MS)}d`
    : formatDuration(Math.max(0, milliseconds));
}
