// The navigation bars.

import { el, setChildren } from "../common/dom.js";
import { createNavLink, onTabResume } from "../common/navigation.js";
import { callDinerApi, hasSeenResults } from "./session.js";

const [personalNav, sectionNav] = ["personal", "sections"].map((id) => document.getElementById(id));
let inboxCount = 0;

/** Show the links for an entry of `SCREENS`, or none without arguments. */
export function updateNav({ section, isAccountOnly, isFirstStep } = {}, capabilities = null, signal = null) {
  // A new diner has no other screens yet.
  if (isFirstStep && !hasSeenResults()) return updateNav();
  const createLink = (name, ...label) => createNavLink(name, name === section, label);
  personalNav.hidden = !section && !isAccountOnly;
  sectionNav.hidden = !section;
  setChildren(personalNav, section && createLink("care", "My care"), createLink("data", "My data"));
  if (!section) {
    // The next diner on this device must not see the last one's count.
    inboxCount = 0;
    return;
  }

  const inboxLink = createLink("inbox");
  function updateInboxLink() {
    inboxLink.hidden = inboxCount === 0;
    setChildren(inboxLink, "Inbox ", el("span", { class: "badge" }, `${inboxCount}`));
  }
  async function refreshInboxCount() {
    // A failed count must not break the screen.
    const venueCount = await callDinerApi("GET", "/inbox").then(({ venues }) => venues.length, () => inboxCount);
    if (signal.aborted) return;
    inboxCount = venueCount;
    updateInboxLink();
  }

  setChildren(sectionNav,
    capabilities.catalog && [
      createLink("dishes", "For you"),
      createLink("taste", "My taste"),
      createLink("plan", "Plan"),
    ],
    capabilities.menus && createLink("near", "Near me"),
    createLink("table", "Table"),
    capabilities.menus && inboxLink);
  if (!capabilities.menus) return;
  updateInboxLink();
  refreshInboxCount();
  onTabResume(refreshInboxCount, signal);
}
