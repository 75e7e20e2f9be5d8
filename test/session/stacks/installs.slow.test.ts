import { expect, test } from "vitest";
import { needs } from "../../support/programs.ts";
import { scratchRepo } from "../../support/scratch.ts";
import { runIn } from "./support.ts";

test.for(["repo", "my repo"])("mvn install in %s leaves ~/.m2 alone, and still finds what is there", (name, t) => {
  needs(t, "mvn");
  const pom = (description) => `<project><modelVersion>4.0.0</modelVersion><packaging>pom</packaging>
    <groupId>org.shop</groupId><artifactId>app</artifactId><version>1</version><description>${description}</description></project>`;
  const repo = scratchRepo({ name, files: { "pom.xml": pom("reviewed") } });
  // Java takes the home folder from the password file. Debian's repository has the plugin.
  repo.env.MAVEN_OPTS = `-Duser.home=${repo.home}`;
  repo.sh('mkdir "$HOME/.m2"; cp -rs /usr/share/maven-repo "$HOME/.m2/repository"');
  const version = repo.sh("ls /usr/share/maven-repo/org/apache/maven/plugins/maven-install-plugin | head -1");
  const install = `mvn -B -o org.apache.maven.plugins:maven-install-plugin:${version}:install`;
  repo.sh(install);

  repo.at(repo.json("new", "--name", "job").path).write("pom.xml", pom("unreviewed"));
  expect(runIn(repo, { id: "job" }, install)).toContain("BUILD SUCCESS");
  repo.gz("check", "job", "--command", install);
  expect(repo.read(`${repo.home}/.m2/repository/org/shop/app/1/app-1.pom`)).toBe(pom("reviewed"));
});

test("Gradle publishes to the session's repository", (t) => {
  needs(t, "gradle");
  const build = `plugins { id "java"; id "maven-publish" }\ngroup = "org.shop"\nversion = "1"
    publishing { publications { main(MavenPublication) { from components.java } } }`;
  const repo = scratchRepo({ files: { "settings.gradle": 'rootProject.name = "app"', "build.gradle": build } });
  repo.env.GRADLE_OPTS = `-Duser.home=${repo.home}`;
  const session = repo.json("new");
  runIn(repo, session, "gradle --no-daemon --offline -q publishToMavenLocal");
  expect(repo.has(`.git/gz-ia/sessions/${session.id}/installed/maven/org/shop/app/1/app-1.jar`)).toBe(true);
  expect(repo.has(`${repo.home}/.m2/repository/org`)).toBe(false);
});

test("a program that cargo installs is on the session's PATH alone", (t) => {
  needs(t, "cargo");
  const repo = scratchRepo({
    files: {
      "Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"\n',
      "src/main.rs": 'fn main() { println!("unreviewed"); }',
    },
  });
  expect(runIn(repo, repo.json("new"), "cargo install -q --offline --debug --path .; shop")).toContain("unreviewed");
  expect(repo.has(`${repo.home}/.cargo/bin/shop`)).toBe(false);
});
