import { type ReactElement, useContext } from "react";
import { type Concern, evidenceLine, holdingConcerns } from "../../../base/model/evidence.ts";
import type { SessionCheck } from "../../../base/model/session.ts";
import { printable, printableLine } from "../../../base/model/text.ts";
import { usePolled } from "./client.ts";
import { Folded } from "./controls.tsx";
import { ShowLine } from "./diff/use-cursor.ts";

const MOST_NAMES = 200;

function Names({ title, names, isOpen }: { title: string; names: string[]; isOpen?: boolean }): ReactElement | null {
  if (names.length === 0) return null;
  return (
    <details open={isOpen && names.length <= 5}>
      <summary>
        {title} <span className="count">{names.length}</span>
      </summary>
      <pre>{names.slice(0, MOST_NAMES).map(printableLine).join("\n")}</pre>
    </details>
  );
}

function ConcernLine({ concern, isHolding }: { concern: Concern; isHolding: boolean }): ReactElement {
  const { kind, text, path, line } = concern;
  const showLine = useContext(ShowLine);
  return (
    <p className="text">
      <span className={`pill ${isHolding ? "warn" : ""}`}>{kind.replace("-", " ")}</span> {printable(text)}{" "}
      {path && showLine && (
        <button
          type="button"
          className="link mono"
          onClick={() => showLine({ path, line, side: kind === "tests-removed" ? "old" : "new" })}
        >
          {printableLine(line ? `${path}:${line}` : path)}
        </button>
      )}
    </p>
  );
}

/** What a session's check rests on. */
export function Evidence({ id, check }: { id: string; check: SessionCheck }): ReactElement {
  const { command, status, attempts, tests, concerns, failures } = check;
  const { output, failure } = usePolled("lastCheck", { id }, 5000).data ?? {};
  const printed = [failure, output].filter(Boolean).join("\n");
  const holding = holdingConcerns(check);
  return (
    <section className="passage" aria-label="Check">
      <h2>Check</h2>
      <div className="stack">
        <p>
          <code>{printableLine(command || "protected paths")}</code>{" "}
          <b className={status === "failed" ? "bad" : ""}>
            {status === "outdated" ? "has not run since the files changed" : evidenceLine(check)}
          </b>
          {attempts > 1 && `, after ${attempts} attempts`}
        </p>
        {concerns.map((concern) => (
          <ConcernLine key={concern.kind + concern.text} concern={concern} isHolding={holding.includes(concern)} />
        ))}
        {failures.map(({ name, message }, index) => (
          <details key={name} open={index < 3}>
            <summary>
              <span className="bad text">{printableLine(name)}</span>
              {tests?.inherited.includes(name) && " fails on the base too"}
            </summary>
            <pre>{printable(message)}</pre>
          </details>
        ))}
        <Names title="Tests that fail without the change" names={tests?.proving ?? []} isOpen />
        <Names title="New tests" names={tests?.added.filter((name) => !tests.proving.includes(name)) ?? []} />
        <Names title="Tests that it fixes" names={tests?.fixed ?? []} />
        <Names title="Tests that it removes" names={tests?.removed ?? []} />
        {printed && (
          <Folded title="What it printed" text={printed} open={status === "failed" && failures.length === 0} />
        )}
      </div>
    </section>
  );
}
