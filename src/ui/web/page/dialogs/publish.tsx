import { type ReactElement, useCallback, useMemo, useState } from "react";
import type { PublishResult } from "../../../../base/model/publish.ts";
import type { Review } from "../../../../base/model/review.ts";
import type { Session } from "../../../../base/model/session.ts";
import { plural, printable, printableLine } from "../../../../base/model/text.ts";
import { call, useLoaded } from "../client.ts";
import { Dialog, Field, Loading, Problem, Tick, Warning } from "../controls.tsx";
import { begin } from "../jobs.ts";
import { titleOf } from "../triage.ts";

function Plan({ plan }: { plan: PublishResult }): ReactElement {
  const { remote, branch, remoteUrl, commits, files, proposal, url, base, warnings } = plan;
  return (
    <>
      <p className="text">
        {printableLine(`Pushes ${plural(commits.length, "commit")} to ${remote}/${branch} at ${remoteUrl}.`)} This
        cannot be undone.
      </p>
      {commits.length > 0 && <pre>{commits.map(({ subject }) => printableLine(subject)).join("\n")}</pre>}
      <details open={files.length <= 10}>
        <summary>{plural(files.length, "file")}</summary>
        <pre>{files.map(printableLine).join("\n")}</pre>
      </details>
      {url && <p className="text">Updates {url}</p>}
      {proposal && (
        <details>
          <summary>{printableLine(`Opens a pull request into ${base}: ${proposal.title}`)}</summary>
          <pre>{printable(proposal.body)}</pre>
        </details>
      )}
      {warnings.map((warning) => (
        <Warning key={warning}>{warning}</Warning>
      ))}
    </>
  );
}

/** Pushes only once the dry run of the same choices, on the snapshot in view, is on the screen. */
export function PublishDialog(props: { session: Session; review: Review; chosen: Review["files"] }): ReactElement {
  const { session, review, chosen } = props;
  const { id } = session;
  const [typed, setTyped] = useState("");
  const [branch, setBranch] = useState("");
  const [squash, setSquash] = useState(false);
  const [draft, setDraft] = useState(false);
  const shown = useMemo(() => {
    const paths = chosen.length < review.files.length ? chosen.map(({ path }) => path) : undefined;
    return { expect: review.snapshot, from: review.baseCommit, paths };
  }, [review, chosen]);
  const rehearse = useCallback(
    () => call("planPublish", { id, ...shown, branch: branch || undefined, squash }),
    [id, shown, branch, squash],
  );
  const { value: plan, error, isLoading } = useLoaded(rehearse);
  const isRenamed = typed.trim() !== branch;
  const run = async (): Promise<"stay" | undefined> => {
    if (isRenamed) {
      setBranch(typed.trim());
      return "stay";
    }
    await begin("publish", { id, ...shown, branch: plan?.branch, squash, draft });
  };
  const submit = { label: isRenamed ? "Preview" : "Publish", run, disabled: !isRenamed && (isLoading || !plan) };
  return (
    <Dialog title={`Publish ${titleOf(session)}`} submit={submit}>
      <Field label="Branch" isFirst value={typed} placeholder={plan?.branch} onChange={setTyped} />
      <Tick checked={squash} onChange={setSquash}>
        Push what is new as one commit
      </Tick>
      {plan?.proposal && (
        <Tick checked={draft} onChange={setDraft}>
          Open it as a draft
        </Tick>
      )}
      {isLoading && <Loading what="Asking the remote" />}
      {!isLoading && error && <Problem error={error} />}
      {!isLoading && plan && <Plan plan={plan} />}
    </Dialog>
  );
}

export function PublishTrainDialog({ except, expect }: { except: string[]; expect: string }): ReactElement {
  const [draft, setDraft] = useState(false);
  const { value, error, isLoading } = useLoaded(useCallback(() => call("planPublishTrain", { except }), [except]));
  const run = (): Promise<void> => begin("publishTrain", { except, expect, draft });
  return (
    <Dialog title="Publish the train" submit={{ label: "Publish", run, disabled: !value?.results.length }}>
      {isLoading && <Loading what="Asking the remote" />}
      {error && <Problem error={error} />}
      {value?.results.map((plan) => (
        <Plan key={plan.id} plan={plan} />
      ))}
      {value?.skipped.map(({ id, name, error }) => (
        <Warning key={id}>{`${name ?? id} is left out: ${error.message}`}</Warning>
      ))}
      <Tick checked={draft} onChange={setDraft}>
        Open the pull requests as drafts
      </Tick>
    </Dialog>
  );
}
