export { serveWeb } from "../ui/web/server.ts";
