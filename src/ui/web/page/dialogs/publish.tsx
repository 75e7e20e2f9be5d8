import { type ReactElement, useState } from "react";
import type { PublishResult } from "../../../../base/model/publish.ts";
import type { Review } from "../../../../base/model/review.ts";
import type { Session } from "../../../../base/model/session.ts";
import { plural, printableLine } from "../../../../base/model/text.ts";
import { useAnswer } from "../client.ts";
import { Dialog, Field, Folded, Loading, Tick, Warning } from "../controls.tsx";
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
      <Folded
        title={plural(files.length, "file")}
        text={files.map(printableLine).join("\n")}
        open={files.length <= 10}
      />
      {url && <p className="text">Updates {url}</p>}
      {proposal && (
        <Folded title={printableLine(`Opens a pull request into ${base}: ${proposal.title}`)} text={proposal.body} />
      )}
      <Warning>{warnings}</Warning>
    </>
  );
}

/** Pushes only once the dry run of the same choices, on the snapshot in view, is on the screen. */
export function PublishDialog(props: { session: Session; review: Review; chosen: Review["files"] }): ReactElement {
  const { session, review, chosen } = props;
  const [typed, setTyped] = useState("");
  const [branch, setBranch] = useState("");
  const [squash, setSquash] = useState(false);
  const [draft, setDraft] = useState(false);
  const paths = chosen.length < review.files.length ? chosen.map(({ path }) => path) : undefined;
  const shown = { id: session.id, expect: review.snapshot, from: review.baseCommit, paths, squash };
  const { value: plan, error, isLoading } = useAnswer("planPublish", { ...shown, branch: branch || undefined });
  const isRenamed = typed.trim() !== branch;
  const run = async (): Promise<"stay" | undefined> => {
    if (isRenamed) {
      setBranch(typed.trim());
      return "stay";
    }
    await begin("publish", { ...shown, branch: plan?.branch, draft });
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
      {plan && !isLoading ? (
        <Plan plan={plan} />
      ) : (
        <Loading what="Asking the remote" error={isLoading ? undefined : error} />
      )}
    </Dialog>
  );
}

export function PublishTrainDialog({ except, expect }: { except: string[]; expect: string }): ReactElement {
  const [draft, setDraft] = useState(false);
  const { value, error } = useAnswer("planPublishTrain", { except });
  const run = (): Promise<void> => begin("publishTrain", { except, expect, draft });
  return (
    <Dialog title="Publish the train" submit={{ label: "Publish", run, disabled: !value?.results.length }}>
      {!value && <Loading what="Asking the remote" error={error} />}
      {value?.results.map((plan) => (
        <Plan key={plan.id} plan={plan} />
      ))}
      <Warning>
        {value?.skipped.map(({ id, name, error }) => `${name ?? id} is left out: ${error.message}`) ?? []}
      </Warning>
      <Tick checked={draft} onChange={setDraft}>
        Open the pull requests as drafts
      </Tick>
    </Dialog>
  );
}
