import { once } from "node:events";
import { createServer } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { sandboxRepo } from "../../runners/sandbox/support.ts";
import { needs } from "../../support/programs.ts";

const coordinates = (name) => `<groupId>test</groupId><artifactId>${name}</artifactId><version>1</version>`;
const pom = (body) => `<project><modelVersion>4.0.0</modelVersion><packaging>pom</packaging>${body}</project>`;

/** Each fetches the one file of the repository at `url`, and prints "served". */
const TOOLS = {
  java: (url) => ({
    files: {
      "Get.java": `class Get { public static void main(String[] args) throws Exception {
        new java.net.URL("${url}/test/served/1/served-1.pom").openStream().transferTo(System.out); } }`,
    },
    command: "java Get.java",
  }),
  mvn: (url) => ({
    files: {
      "pom.xml": pom(`<parent>${coordinates("served")}<relativePath/></parent><artifactId>app</artifactId>
        <repositories><repository><id>central</id><url>${url}</url></repository></repositories>`),
    },
    command: "mvn --batch-mode -Dmaven.repo.local=/tmp/maven validate",
  }),
  gradle: (url) => ({
    files: {
      "settings.gradle": "",
      "build.gradle": `repositories { maven { url = "${url}"; allowInsecureProtocol = true } }
        configurations { wanted }
        dependencies { wanted "test:served:1@pom" }
        println configurations.wanted.singleFile.text`,
    },
    command: "GRADLE_USER_HOME=/tmp/gradle gradle --no-daemon --quiet help",
  }),
};

test.for(Object.keys(TOOLS))("%s reaches a listed host through the proxy", async (tool, t) => {
  needs(t, tool);
  const server = createServer(({ url }, response) => {
    response.statusCode = url.endsWith(".pom") ? 200 : 404;
    response.end(pom(coordinates("served")));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  const { files, command } = TOOLS[tool](`http://localhost:${server.address().port}`);
  // With no port in the list, the proxy is the only way to the server.
  const session = sandboxRepo(t, { files }).sandboxed("--network", "localhost");

  expect(await session.start(command).done).toMatchObject({ status: 0, stdout: expect.stringContaining("served") });
});
