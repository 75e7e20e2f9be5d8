import { UndoIcon } from "@primer/octicons-react";
import type { ReactElement } from "react";
import { timeOf } from "../../../../base/model/history.ts";
import { printable, printableLine } from "../../../../base/model/text.ts";
import { usePolled } from "../client.ts";
import { Button, Dialog, Loading, Problem, useAttempt } from "../controls.tsx";
import { act } from "../jobs.ts";
import { KEY_GROUPS } from "../keys.ts";

export function HistoryDialog(): ReactElement {
  const { data: operations, error: unreadable } = usePolled("history", {}, 5000);
  const { attempt, isBusy, error } = useAttempt();
  const problem = error ?? unreadable;
  return (
    <Dialog title="History">
      {(problem || !operations) && <Loading what="Reading the history" error={problem} />}
      {operations?.length === 0 && (
        <p className="muted">Nothing yet. Each get, sync, drop and delete is listed here, and can be undone.</p>
      )}
      <ul className="rows">
        {operations?.map((operation) => (
          <li key={operation.id}>
            <span className="grow">
              {printableLine(operation.summary)}
              <time>{timeOf(operation)}</time>
            </span>
            {operation.undone || operation.kind === "publish" ? (
              <span className="pill">{operation.undone ? "undone" : "cannot be undone"}</span>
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

/** `gz-ia trust`, for the very values that are shown. */
export function TrustDialog({ next }: { next?(): void }): ReactElement {
  const { data, error } = usePolled("trustRequest", {}, 0);
  const run = async (): Promise<"stay" | undefined> => {
    await act("trust", { shown: JSON.stringify(data?.settings) });
    next?.();
    return next && "stay";
  };
  return (
    <Dialog title="Trust this project's config?" submit={{ label: "Approve", run, disabled: !data }}>
      {error && <Problem error={error} />}
      <p className="text">
        These settings in {printableLine(data?.file ?? "the config")} run commands, widen the sandbox or send code
        elsewhere.
      </p>
      <pre>{data?.settings.map(({ key, value }) => printable(`${key} = ${value}`)).join("\n")}</pre>
    </Dialog>
  );
}

export function HelpDialog(): ReactElement {
  return (
    <Dialog title="Keys" wide>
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
