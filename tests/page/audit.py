"""Layout and accessibility checks for every view of every page."""

from axe_playwright_python.base import AXE_SCRIPT

# Width, colour scheme, and whether to check contrast. That check takes most of axe's time, so it
# runs once per scheme: for the light scheme, at the width with the smallest font.
DISPLAY_SETTINGS = ((200, "light", True), (1280, "dark", True), (375, "light", False))
OVERFLOWS_SCRIPT = """[...document.querySelectorAll("html, dialog")]
  .some(each => each.scrollWidth > each.clientWidth)"""
SERIOUS_VIOLATIONS_SCRIPT = """async (withContrast) => {
  const rules = {"color-contrast": {enabled: withContrast}};
  return (await axe.run({rules, resultTypes: ["violations"], preload: false})).violations
    .filter(({impact}) => impact === "serious" || impact === "critical")
    .map(({id, nodes}) => `${id}: ${nodes[0].html} ${nodes[0].failureSummary}`);
}"""


def audit_page(page):
    """Assert no horizontal overflow and no serious axe-core violation, at watch to desktop widths.

    Leaves the viewport at phone width.
    """
    if not page.evaluate("'axe' in window"):
        page.evaluate(AXE_SCRIPT)
    for width, colours, with_contrast in DISPLAY_SETTINGS:
        page.set_viewport_size({"width": width, "height": 700})
        page.emulate_media(color_scheme=colours)
        where = f"{page.url} at {width} px"
        assert not page.evaluate(OVERFLOWS_SCRIPT), where
        findings = page.evaluate(SERIOUS_VIOLATIONS_SCRIPT, with_contrast)
        assert findings == [], f"{where}: {findings}"
