import { appendFileSync } from "node:fs";
import { expect, test } from "vitest";
import { readEventsFrom } from "../../../src/core/store/events.ts";
import { scratchRepo } from "../../support/scratch.ts";

test("an event that is read while half written comes whole with the next read", () => {
  const file = scratchRepo().path("events.jsonl");
  appendFileSync(file, '{"time":"1","type":"restored"}\nnull\n{"time":"2","type":"mess');

  const first = readEventsFrom(file);
  appendFileSync(file, 'age","text":"done"}\n');

  expect(first).toMatchObject({ events: [{ type: "restored" }], damaged: 1 });
  expect(readEventsFrom(file, first.offset)).toMatchObject({ events: [{ text: "done" }], damaged: 0 });
});
