const MOST_REMEMBERED = 20;

/**
 * A browser drops the focus when the control that has it leaves the page, as Stop does when it is pressed. A keyboard
 * user would then have to start again from the top. This gives the focus back to the last control that is still there.
 */
export function keepFocusIn(root: HTMLElement): void {
  let earlier: HTMLElement[] = [];
  let holder: HTMLElement | undefined;

  root.addEventListener("focusin", ({ target }) => {
    holder = target as HTMLElement;
    earlier = [holder, ...earlier.filter((each) => each !== holder && each.isConnected)].slice(0, MOST_REMEMBERED);
  });
  root.addEventListener("focusout", ({ target }) => {
    // A control that is still there a moment later was left on purpose, such as by a click on empty space.
    setTimeout(() => {
      if (holder === target && holder.isConnected && document.activeElement !== holder) holder = undefined;
    });
  });
  new MutationObserver(() => {
    if (!holder || holder.isConnected || document.activeElement !== document.body) return;
    holder = undefined;
    const panel = root.querySelector<HTMLElement>("[role=tabpanel]:not([hidden])");
    const heir = earlier.find((each) => panel?.contains(each) && each.checkVisibility() && !each.matches(":disabled"));
    (heir ?? panel)?.focus({ preventScroll: true });
  }).observe(root, { childList: true, subtree: true });
}
