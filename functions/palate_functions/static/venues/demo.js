// The demo food court. Browsers cannot detect beacons, so buttons send what a mobile app would.

import { createButton, el } from "../common/dom.js";
import { navigate } from "../common/navigation.js";

// Must match the sample's food-court.json.
const BEACON = { uuid: "7a1a7e00-f00d-4c0a-9b5e-5a3d1e0c0001", major: 1, rssi: -60 };
const BEACON_MINORS = { "The Noodle Bar": 1, "Curry Corner": 2, "Little Trattoria": 3 };
const ENTRANCE = { lat: 38.7066, lon: -9.1457, accuracy_m: 10 };

const simulateBeacon = (minor) => navigate("venue",
  { state: { seen: { beacons: [{ ...BEACON, minor }], background: true } } });

/** Render the demo controls, for sample data only. The optional `onLocation` gets the entrance's position. */
export const renderFoodCourtDemo = ({ sample, menus }, onLocation) =>
  sample && menus && el("aside", { class: "panel stack demo" },
    el("div", {},
      el("p", { class: "eyebrow" }, "Demo"),
      el("h2", {}, "Walk through the food court"),
      el("p", { class: "hint" }, "Each stall has a beacon. Pass one, as a phone in your pocket would.")),
    el("div", { class: "actions" },
      Object.entries(BEACON_MINORS).map(([name, minor]) =>
        createButton(`Pass ${name}`, "plain small", () => simulateBeacon(minor))),
      onLocation && createButton("Stand at the entrance", "plain small", () => onLocation(ENTRANCE))));
