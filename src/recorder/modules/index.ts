export { serveModules } from "./server.js";
