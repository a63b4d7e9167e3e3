import { fileURLToPath } from "node:url";

export const PAGE_URL = new URL("../../../dist/playground.html", import.meta.url).href;
export const fixture = (path) => fileURLToPath(new URL(`../../fixtures/${path}`, import.meta.url));

/** Each view, and what is on the page once its example is drawn. */
export const VIEWS = [
  { id: "plans", title: "Plans", drawn: ".verdict[aria-busy=false]" },
  { id: "traces", title: "Traces", hasDropZone: true, drawn: ".map.painted" },
  { id: "compare", title: "Compare", hasDropZone: true, drawn: ".compared-run canvas" },
  { id: "layouts", title: "Layouts", hasDropZone: true, drawn: ".buffer" },
  { id: "packing", title: "Packing", hasDropZone: true, drawn: ".arena-map canvas" },
  { id: "properties", title: "Property tests", drawn: ".counterexample" },
];
