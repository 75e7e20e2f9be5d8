import { serveMcp } from "../ui/mcp/server.ts";

serveMcp(process.argv[2] ?? process.cwd(), process.env);
