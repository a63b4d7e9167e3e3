import { render } from "preact";
import "uplot/dist/uPlot.min.css";
import { App } from "./shell/app.js";
import { readAttachment } from "./shell/attachment.js";
import { keepFocusIn } from "./shell/keep-focus.js";
import "./styles/base.css";
import "./styles/parts.css";
import "./styles/shell.css";
import "./styles/editor.css";
import "./styles/plans.css";
import "./styles/traces.css";
import "./styles/layouts.css";
import "./styles/properties.css";

const attached = readAttachment();
if (attached) document.title = `${attached.name} · memtwin`;
const root = document.getElementById("app")!;
keepFocusIn(root);
render(<App attached={attached} />, root);
