// QR codes as SVG. Always dark on light, regardless of theme, because scanners require it.

const QUIET_ZONE_MODULES = 4;

function createSvgElement(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

/** Render a QR code from `rows`, which are strings of "0" and "1". */
export function renderQrCode(rows, label) {
  const size = rows.length + 2 * QUIET_ZONE_MODULES;
  const runs = rows.flatMap((row, y) =>
    [...row.matchAll(/1+/g)].map(({ index, 0: { length } }) =>
      `M${index + QUIET_ZONE_MODULES} ${y + QUIET_ZONE_MODULES}h${length}v1h-${length}z`));
  return createSvgElement("svg",
    { class: "qr", viewBox: `0 0 ${size} ${size}`, role: "img", "aria-label": label, "shape-rendering": "crispEdges" },
    createSvgElement("rect", { width: size, height: size, fill: "#fff" }),
    createSvgElement("path", { d: runs.join(""), fill: "#000" }));
}
