import { UndoIcon } from "@primer/octicons-react";
import { type ReactElement, useState } from "react";
import { mutate } from "swr";
import { timeOf } from "../../../base/model/history.ts";
import type { Permission } from "../../../base/model/session.ts";
import { printableLine } from "../../../base/model/text.ts";
import { usePolled } from "./client.ts";
import { Button, Dialog, Loading, Problem, useAttempt } from "./controls.tsx";
import { KEY_GROUPS } from "./keys.ts";
import { useStored } from "./stored.ts";
import { act } from "./toasts.tsx";

const HISTORY_LIMIT = 100;

export interface Closable {
  onClose(): void;
}

export function StartDialog({ onClose }: Closable): ReactElement {
  const [prompt, setPrompt] = useStored("task", "");
  const [provider, setProvider] = useStored("provider", "");
  const [permission, setPermission] = useState<Permission | "">("");
  const [name, setName] = useState("");
  const [runner, setRunner] = useState("");
  const providers = usePolled("names", { kind: "provider" }, 0).data ?? [];
  const runners = usePolled("names", { kind: "runner" }, 0).data ?? [];
  const run = async (): Promise<void> => {
    const given = { name: name.trim() || undefined, provider: provider.trim() || undefined, on: runner || undefined };
    const { id } = await act("start", { prompt, ...given, permission: permission || undefined });
    setPrompt(null);
    await mutate(() => true);
    location.hash = id;
  };
  return (
    <Dialog title="New task" onClose={onClose} submit={{ label: "Start", run, disabled: prompt.trim() === "" }}>
      <label>
        What should the agent do?
        <textarea data-first rows={6} value={prompt} onChange={(event) => setPrompt(event.target.value)} />
      </label>
      <div className="columns">
        <label>
          Name
          <input placeholder="optional" value={name} onChange={(event) => setName(event.target.value)} />
        </label>
        <label>
          Provider
          <input
            list="providers"
            placeholder="as configured"
            value={provider}
            onChange={(event) => setProvider(event.target.value)}
          />
        </label>
        <label>
          Permission
          <select value={permission} onChange={(event) => setPermission(event.target.value as Permission)}>
            <option value="">as configured</option>
            <option>readonly</option>
            <option>supervised</option>
            <option>autonomous</option>
          </select>
        </label>
        {runners.length > 1 && (
          <label>
            Runner
            <select value={runner} onChange={(event) => setRunner(event.target.value)}>
              <option value="">as configured</option>
              {runners.map((each) => (
                <option key={each}>{each}</option>
              ))}
            </select>
          </label>
        )}
      </div>
      <datalist id="providers">
        {providers.map((each) => (
          <option key={each}>{each}</option>
        ))}
      </datalist>
    </Dialog>
  );
}

export function HistoryDialog({ onClose }: Closable): ReactElement {
  const { data: operations, error: unreadable } = usePolled("history", {}, 5000);
  const { attempt, isBusy, error } = useAttempt();
  const problem = error ?? unreadable;
  return (
    <Dialog title="History" onClose={onClose}>
      {problem && <Problem error={problem} />}
      {!operations && !problem && <Loading what="Reading the history" />}
      {operations?.length === 0 && (
        <p className="muted">Nothing yet. Each get, sync, drop and delete is listed here, and can be undone.</p>
      )}
      <ul className="rows">
        {operations?.slice(0, HISTORY_LIMIT).map((operation) => (
          <li key={operation.id}>
            <span className="grow">
              {printableLine(operation.summary)}
              <time>{timeOf(operation)}</time>
            </span>
            {operation.undone ? (
              <span className="pill">undone</span>
            ) : (
              <Button
                icon={UndoIcon}
                label={`Undo the ${operation.summary}`}
                disabled={isBusy}
                onClick={() => attempt(() => act("undo", { operation: operation.id }))}
              >
                Undo
              </Button>
            )}
          </li>
        ))}
      </ul>
    </Dialog>
  );
}

export function HelpDialog({ onClose }: Closable): ReactElement {
  return (
    <Dialog title="Keys" onClose={onClose} wide>
      <div className="key-groups">
        {Object.entries(KEY_GROUPS).map(([group, keys]) => (
          <section key={group}>
            <h3>{group}</h3>
            {Object.values(keys).map(([key, purpose]) => (
              <p key={key}>
                <kbd>{key}</kbd> {purpose}
              </p>
            ))}
          </section>
        ))}
      </div>
      <p className="muted">
        <kbd>Ctrl</kbd> <kbd>Enter</kbd> submits a form, and <kbd>Esc</kbd> leaves it. Drag over line numbers to comment
        on a range.
      </p>
    </Dialog>
  );
}
