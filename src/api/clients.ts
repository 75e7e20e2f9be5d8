export { CLIENTS } from "../core/providers/clients.ts";
