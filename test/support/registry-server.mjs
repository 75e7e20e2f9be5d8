// Serves a folder on loopback as any package registry would, and prints its port.
import { readFileSync, statSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";

const server = createServer((request, response) => {
  const path = join(process.argv[2], new URL(request.url, "http://localhost").pathname);
  const file = path.endsWith("/") ? join(path, "index.html") : path;
  if (!statSync(file, { throwIfNoEntry: false })?.isFile()) return response.writeHead(404).end();
  const body = readFileSync(file);
  const type = file.endsWith(".html")
    ? "text/html"
    : /\.\w+$/.test(file)
      ? "application/octet-stream"
      : "application/json";
  response.writeHead(200, { "content-type": type, "content-length": body.length, "cache-control": "max-age=3600" });
  response.end(body);
});
server.listen(0, "127.0.0.1", () => console.log(server.address().port));
