import type { ReactElement } from "react";
import { timeOfDay } from "../../../base/model/duration.ts";
import type { SessionEvent } from "../../../base/model/event.ts";
import type { Session } from "../../../base/model/session.ts";
import { plural, printable } from "../../../base/model/text.ts";
import { eventInWords } from "../../../base/model/wording.ts";
import { usePolled } from "./client.ts";
import { Folded, Loading, Sheet } from "./controls.tsx";

const SPEAKERS: Partial<Record<SessionEvent["type"], string>> = {
  prompt: "Told",
  message: "Agent",
  question: "Agent asks",
};
const NOTABLE: SessionEvent["type"][] = ["refused", "warning", "checked", "stopped", "synced", "integrated"];

const standsAlone = ({ type }: SessionEvent): boolean => type in SPEAKERS || NOTABLE.includes(type);

/** What is said, and what is notable, stands alone. The steps in between go together. */
function inTurns(events: SessionEvent[]): [SessionEvent, ...SessionEvent[]][] {
  const turns: [SessionEvent, ...SessionEvent[]][] = [];
  for (const event of events) {
    const last = turns.at(-1);
    if (last && !standsAlone(last[0]) && !standsAlone(event)) last.push(event);
    else turns.push([event]);
  }
  return turns;
}

function Said({ speaker, text, time }: { speaker: string; text: string; time: string }): ReactElement {
  return (
    <li className={`card said ${speaker.startsWith("Agent") ? "" : "by-you"}`}>
      <b>{speaker}</b> <time dateTime={time}>{timeOfDay(time)}</time>
      <p className="text">{printable(text.trim())}</p>
    </li>
  );
}

function Turn({ events }: { events: [SessionEvent, ...SessionEvent[]] }): ReactElement {
  const [first] = events;
  const speaker = SPEAKERS[first.type];
  if (speaker && "text" in first) return <Said speaker={speaker} text={first.text} time={first.time} />;
  if (standsAlone(first)) return <li className={`text event-${first.type}`}>{printable(eventInWords(first))}</li>;
  const tools = new Set(events.flatMap((event) => (event.type === "tool" ? event.tool : [])));
  const steps = events.map((event) => `${timeOfDay(event.time)}  ${eventInWords(event)}`);
  return (
    <li>
      <Folded title={printable([plural(events.length, "step"), ...tools].join(" · "))} text={steps.join("\n")} />
    </li>
  );
}

const showEnd = (pre: HTMLElement | null): void => void pre?.scrollTo(0, pre.scrollHeight);

export function Conversation({ session, prompt }: { session: Session; prompt: string }): ReactElement {
  const { id, createdAt, updatedAt, finalMessage } = session;
  const { data, error } = usePolled("activity", { id }, 2000);
  if (!data) return <Loading what="Reading the conversation" error={error} />;
  const isSilent = !data.events.some(({ type }) => type === "message");
  return (
    <Sheet label="Conversation">
      <ol className="conversation">
        {prompt && <Said speaker="Task" text={prompt} time={createdAt} />}
        {inTurns(data.events).map((events, number) => (
          // biome-ignore lint/suspicious/noArrayIndexKey: turns are only added
          <Turn key={number} events={events} />
        ))}
        {isSilent && finalMessage && <Said speaker="Agent" text={finalMessage} time={updatedAt} />}
        {data.output && (
          <li>
            <details onToggle={(event) => showEnd(event.currentTarget.querySelector("pre"))}>
              <summary>What it printed last</summary>
              <pre>{printable(data.output)}</pre>
            </details>
          </li>
        )}
      </ol>
    </Sheet>
  );
}
