// One venue: its menu with sold-out switches, and its QR code.

import { createList, el, setChildren } from "../common/dom.js";
import { createActionRunner, renderInlineNotice } from "../common/errors.js";
import { capitalize, formatCount, formatPrice } from "../common/format.js";
import { createSwitch } from "../common/forms.js";
import { renderInlineCode } from "../common/inline-code.js";
import { renderPanel } from "../common/panels.js";
import { renderBadge, renderListFilter, renderRow, renderRowList, renderScreen } from "./components.js";
import { callOperatorApi, fetchImageUrl, getSession } from "./session.js";

const STATUS_BADGES = {
  open: ["good", "Open"],
  closed: ["idle", "Closed now"],
  no_menu: ["warn", "No menu"],
  menu_expired: ["bad", "Every date on the menu has passed"],
  nothing_served: ["warn", "Nothing is being served"],
};

/** Render the menu and QR code of venue `id`. */
export async function renderVenueScreen(id) {
  const path = `/venues/${encodeURIComponent(id)}`;
  const [venue, menu] = await Promise.all([callOperatorApi("GET", path), callOperatorApi("GET", `${path}/menu`)]);
  const status = el("span", {}, renderBadge(...STATUS_BADGES[menu.status]));
  // Selling out the last dish changes the status. A failure here is ignored, since the switch has succeeded.
  const refreshStatus = () => callOperatorApi("GET", `${path}/menu`).then((updatedMenu) =>
    setChildren(status, renderBadge(...STATUS_BADGES[updatedMenu.status])), () => null);
  const backLink = !getSession().venue && el("a", { href: "#venues" }, "All venues");
  return renderScreen({ title: venue.name, lead: status, actions: backLink },
    el("div", { class: "with-aside perishable" },
      menu.dishes.length
        ? renderMenuPanel(menu.dishes, path, refreshStatus)
        : renderInlineNotice("No menu yet",
          [renderInlineCode("Load one by `palate venues import`, or by `PUT /v1/venues/{id}/menu`.")]),
      renderQrPanel(venue, await fetchImageUrl(`${path}/qr`))));
}

function renderMenuPanel(dishes, path, refreshStatus) {
  const items = dishes.toSorted((a, b) => b.served - a.served).map((dish) => renderMenuRow(dish, path, refreshStatus));
  const withheldCount = dishes.filter((dish) => dish.title !== null && !dish.known).length;
  return renderPanel("Menu", "A dish that is sold out is back by itself early the next morning.",
    createList("notes", withheldCount
      ? [`${formatCount(withheldCount, "dish is", "dishes are")} held back from diners with an allergy, because the allergens are not known. List all the ingredients, or declare the allergens in full.`]
      : []),
    renderListFilter("Find a dish", items),
    renderRowList(items));
}

function renderMenuRow(dish, path, refreshStatus) {
  if (dish.title === null) {
    return renderRow([dish.id, renderBadge("bad", "Left the catalog")],
      "It is not offered. Take it off the menu, or import it again.");
  }
  const { alert, runAction } = createActionRunner();
  async function setSoldOut(sold_out) {
    await callOperatorApi("PUT", `${path}/sold-out`, { dish: dish.id, sold_out });
    refreshStatus();
    return `${dish.title} is ${sold_out ? "sold out" : "back"}.`;
  }
  const item = renderRow(
    [
      dish.title,
      !dish.served && renderBadge("idle", "Not served now"),
      !dish.known && renderBadge("warn", "Held back"),
    ],
    [
      dish.price !== null && formatPrice(dish.price, dish.currency),
      createList("because", dish.because.map(capitalize)),
    ],
    createSwitch({ text: "Sold out", name: `Sold out: ${dish.title}`, isOn: dish.sold_out }, runAction, setSoldOut));
  item.append(alert);
  return item;
}

const renderQrPanel = ({ id, name, url }, imageUrl) =>
  renderPanel("QR code", "For the door. It opens this menu, ranked for each diner.",
    el("img", { class: "qr", src: imageUrl, alt: `QR code for ${name}`, width: 205, height: 205 }),
    el("a", { href: url, target: "_blank", rel: "noopener" }, "See what diners see"),
    el("a", { class: "button plain small", href: imageUrl, download: `${id}-qr.svg` }, "Download to print"));
