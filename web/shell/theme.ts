import { createContext } from "preact";
import { useEffect, useLayoutEffect, useState } from "preact/hooks";
import { useKept } from "./kept.js";

/** Whether the page is dark, for pictures that are not drawn by CSS. */
export const Dark = createContext(false);

/** The system's theme, until the user switches to the other one. Switching back follows the system again. */
export function useTheme(): [dark: boolean, toggle: () => void] {
  const [query] = useState(() => matchMedia("(prefers-color-scheme: dark)"));
  const [systemIsDark, setSystemIsDark] = useState(query.matches);
  const [choice, setChoice] = useKept<"system" | "dark" | "light">("theme", "system");
  const dark = choice === "system" ? systemIsDark : choice === "dark";
  useEffect(() => query.addEventListener("change", () => setSystemIsDark(query.matches)), []);
  useLayoutEffect(() => void (document.documentElement.dataset.theme = dark ? "dark" : "light"), [dark]);
  const other = dark ? "light" : "dark";
  return [dark, () => setChoice(dark === systemIsDark ? other : "system")];
}
