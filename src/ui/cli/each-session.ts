import { type ErrorReport, exitStatusOf, toHarnessError } from "../../base/model/error.ts";
import { printJson, showError } from "./terminal.ts";

/**
 * One session's JSON is its result, and its failure is the command's. Among several, one that fails does not stop the
 * others, and the results are a list under `key`.
 */
export async function forEachSession(
  ids: string[],
  json: boolean | undefined,
  key: string,
  act: (id: string) => Promise<unknown>,
  isOne = ids.length === 1,
): Promise<void> {
  const [results, errors]: [unknown[], ErrorReport[]] = [[], []];
  for (const id of ids) {
    try {
      results.push(await act(id));
    } catch (thrown) {
      const error = toHarnessError(thrown).toJSON();
      if (isOne || error.code === "interrupted") throw thrown;
      errors.push(error);
      if (json) results.push({ id, error });
      else showError(error);
    }
  }
  if (json) printJson(isOne ? results[0] : { [key]: results, error: errors[0] });
  if (errors[0]) process.exitCode = exitStatusOf(errors[0].code);
}
