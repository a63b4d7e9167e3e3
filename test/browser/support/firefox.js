import { findProgram } from "../../../bench/harness/chromium.js";

export const HOW_TO_GET_FIREFOX =
  "No Firefox was found. Install it (on Debian, `apt-get install firefox-esr`), or set MEMTWIN_FIREFOX to its path.";

export const findFirefox = () => process.env.MEMTWIN_FIREFOX || findProgram(["firefox-esr", "firefox"]);
