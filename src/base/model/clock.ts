// biome-ignore lint/style/noProcessEnv: tests set the clock of every process that a command starts, so it is inherited
const aheadMs = Number(process.env.GZ_IA_TEST_CLOCK_AHEAD_MS ?? 0);

/**
 * The time in which sessions age and expire, in ms since the epoch. A time limit, or a comparison with the moment at
 * which a file was written, uses the system's clock instead.
 */
export const now = (): number => Date.now() + aheadMs;

export const timestamp = (): string => new Date(now()).toISOString();
