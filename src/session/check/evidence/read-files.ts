// Per-test results from report files. Each reader gives null for a file that it cannot make sense of.

import { parseXml, XmlElement } from "@rgrove/parse-xml";
import * as v from "valibot";
import type { TestCase } from "../../../base/model/evidence.ts";
import { failureOf, joinName } from "./read-output.ts";

const elementsOf = ({ children }: Pick<XmlElement, "children">): XmlElement[] =>
  children.filter((child) => child instanceof XmlElement);

function casesUnder(element: XmlElement, suite?: string): TestCase[] {
  const { name = "", classname } = element.attributes;
  const children = elementsOf(element);
  if (element.name !== "testcase") return children.flatMap((child) => casesUnder(child, name));
  const fault = children.find((child) => child.name === "failure" || child.name === "error");
  const [summary, details] = [fault?.attributes.message ?? "", fault?.text.trim() ?? ""];
  const isSkipped = children.some((child) => child.name === "skipped");
  // pytest gives a file that it could not import as a test with an empty class name.
  const failure = summary === "collection failure" ? "unloadable" : failureOf(name);
  const message = details.startsWith(summary) ? details : `${summary}\n${details}`;
  const status = fault ? failure : isSkipped ? "skipped" : "passed";
  return [{ name: classname === name ? name : joinName(classname ?? suite, name), status, message }];
}

/** JUnit XML: one document, or several in a row. The parser expands no entity that a document defines. */
export function readJunit(text: string): TestCase[] | null {
  try {
    const documents = text.trim().split(/(?<=<\/testsuites>)\s*(?=<\?xml )/);
    // Test runners copy their tests' colour codes into messages, and XML allows no control character.
    const parsed = documents.map((one) =>
      parseXml(one.replace(/&#(?:27|x1b);|[^\P{Cc}\s]/giu, ""), { ignoreUndefinedEntities: true }),
    );
    return parsed.flatMap(({ root }) => (root ? casesUnder(root) : []));
  } catch {
    return null;
  }
}

const jestReportSchema = v.pipe(
  v.string(),
  v.parseJson(),
  v.object({
    testResults: v.array(
      v.object({
        name: v.string(),
        status: v.string(),
        message: v.optional(v.string()),
        assertionResults: v.array(
          v.object({
            ancestorTitles: v.array(v.string()),
            title: v.string(),
            status: v.string(),
            failureMessages: v.nullish(v.array(v.string()), []),
          }),
        ),
      }),
    ),
  }),
);

/** The JSON that Jest and Vitest write. */
export function readJestReport(text: string): TestCase[] | null {
  const { success, output } = v.safeParse(jestReportSchema, text);
  if (!success) return null;
  return output.testResults.flatMap((file): TestCase[] => {
    const cases = file.assertionResults.map(
      ({ ancestorTitles, title, status, failureMessages }): TestCase => ({
        name: joinName(file.name, ...ancestorTitles, title),
        status: status === "passed" || status === "failed" ? status : "skipped",
        message: failureMessages.join("\n"),
      }),
    );
    const isUnloadable = file.status === "failed" && !cases.some(({ status }) => status === "failed");
    return isUnloadable ? [...cases, { name: file.name, status: "unloadable", message: file.message }] : cases;
  });
}
