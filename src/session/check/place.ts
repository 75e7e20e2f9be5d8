import { narrowerNetwork } from "../../base/model/network.ts";
import type { SessionRecord } from "../../base/model/record.ts";
import type { Network } from "../../base/model/session.ts";
import { runnerOf } from "../../runners/runner-of.ts";

/** Where a check runs. A session's record is one, as its code is checked where it was written. */
export type Place = Pick<SessionRecord, "runner" | "sandboxed" | "network">;

/** Where the work of several sessions may run together: none of it gets more than it had. */
export function strictestPlace(places: Place[]): Place {
  const confined = places.filter((place) => runnerOf(place).confines);
  const [first, ...rest] = confined.map(({ network }): Network => network);
  return {
    runner: [...confined, ...places].find(({ runner }) => runner)?.runner,
    sandboxed: first !== undefined,
    network: first === undefined ? (places[0]?.network ?? "open") : rest.reduce(narrowerNetwork, first),
  };
}
