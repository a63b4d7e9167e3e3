import { useEffect } from "preact/hooks";

const USER_MOVES = ["wheel", "pointerdown", "keydown"];

function reveal(element: Element): void {
  const wasScrolled = scrollY;
  element.scrollIntoView({ block: "nearest" });
  if (scrollY === wasScrolled) return;
  // Since the page must move, it shows as much of the plot around the element as fits.
  for (const part of [element.closest(".plot"), element]) part?.scrollIntoView({ block: "nearest" });
}

/**
 * Scrolls what `find` gives into view, clear of the sheet, whenever `pick` changes. Answers that come later can push it
 * down the page, so it is kept in view until the user next does something.
 */
export function useReveal(find: () => Element | null | undefined, pick: unknown): void {
  useEffect(() => {
    const element = find();
    if (!element) return;
    reveal(element);
    const observer = new ResizeObserver(() => reveal(element));
    observer.observe(document.body);
    const stop = (): void => {
      observer.disconnect();
      for (const type of USER_MOVES) removeEventListener(type, stop, { capture: true });
    };
    for (const type of USER_MOVES) addEventListener(type, stop, { capture: true, passive: true });
    return stop;
  }, [pick]);
}
