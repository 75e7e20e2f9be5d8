// Maven keeps downloads and what `mvn install` made in one local repository, and before 3.9 cannot read a second. A
// session's repository is therefore made of links into the developer's, but for the project's own artifacts, which are copies.

import { constants, cpSync, existsSync, renameSync, symlinkSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import { isWithin } from "../../base/model/path.ts";
import { exists, listFolder, makeFolder, removeTree } from "../../base/system/files.ts";
import { readPlainFile } from "../../base/system/untrusted-files.ts";
import type { Context } from "../../core/context/context.ts";
import { realPathOf } from "../../core/context/inherited/checkout-paths.ts";
import { homeOf } from "../../core/providers/client.ts";

const NAME = String.raw`([\w-]+(?:\.[\w-]+)*)`;
const OTHER_ARTIFACTS = /<(dependencyManagement|dependencies|build|reporting|profiles|parent)>[\s\S]*?<\/\1>/g;

const withoutComments = (xml: string | null): string => xml?.replace(/<!--[\s\S]*?-->/g, "") ?? "";
const nameIn = (xml: string, tag: string): string | undefined => new RegExp(`<${tag}>\\s*${NAME}\\s*<`).exec(xml)?.[1];

/** The folder in a repository that a build file installs to: its artifact's, or its whole group's if that is all it tells. */
function installedBy(file: string): string[] {
  const text = withoutComments(readPlainFile(file));
  if (!file.endsWith("pom.xml")) {
    const group = new RegExp(`^\\s*group\\s*=?\\s*["']?${NAME}`, "im").exec(text)?.[1];
    return group ? [group.replaceAll(".", "/")] : [];
  }
  const own = text.replace(OTHER_ARTIFACTS, "");
  const group = nameIn(own, "groupId") ?? nameIn(/<parent>[\s\S]*?<\/parent>/.exec(text)?.[0] ?? "", "groupId");
  return group ? [join(group.replaceAll(".", "/"), nameIn(own, "artifactId") ?? "")] : [];
}

function developersRepository({ env, layout }: Context): string {
  const home = homeOf(env);
  const settings = withoutComments(readPlainFile(realPathOf(join(home, ".m2/settings.xml")) ?? ""));
  const named = [
    /-Dmaven\.repo\.local=(\S+)/.exec(env.MAVEN_OPTS ?? "")?.[1],
    /<localRepository>\s*([^<]*?)\s*</.exec(settings)?.[1]?.replace(/\$\{(user\.home|env\.HOME)\}/, home),
  ];
  // A subagent inherits the variable that names its parent's.
  return named.find((path) => path && isAbsolute(path) && !isWithin(layout.home, path)) ?? join(home, ".m2/repository");
}

function fillRepository(source: string, target: string, own: string[], folder = ""): void {
  makeFolder(join(target, folder));
  for (const name of listFolder(join(source, folder))) {
    const path = join(folder, name);
    const [from, to] = [join(source, path), join(target, path)];
    if (own.includes(path) || !existsSync(`${from}/`))
      cpSync(from, to, {
        recursive: true,
        dereference: true,
        preserveTimestamps: true,
        mode: constants.COPYFILE_FICLONE,
      });
    else if (own.some((artifact) => artifact.startsWith(`${path}/`))) fillRepository(source, target, own, path);
    else symlinkSync(from, to);
  }
}

/** Makes `repository` if these build files of Maven's or Gradle's name anything to install. */
export function makeMavenRepository(context: Context, buildFiles: string[], repository: string): void {
  const own = buildFiles.flatMap(installedBy);
  if (own.length === 0 || exists(repository)) return;
  const draft = `${repository}.draft`;
  removeTree(draft);
  fillRepository(developersRepository(context), draft, own);
  renameSync(draft, repository);
}
