/** Why a client's vendor did not serve it. Times are in ms since the epoch. */
export type Setback =
  | { kind: "limit"; resetsAt: number | null }
  /** The vendor is overloaded, broken or out of reach. */
  | { kind: "outage" }
  /** Only the developer can end this one, by logging in or by paying. */
  | { kind: "login"; noCredit?: true };
