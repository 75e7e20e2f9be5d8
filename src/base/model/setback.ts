/** Why a client's vendor turned it away. Times are in ms since the epoch. */
export type Setback = { kind: "limit"; resetsAt: number | null } | { kind: "login" };
