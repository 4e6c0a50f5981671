"""Tests for the diner's dietitians, limits set by others, and the medical record."""

from playwright.sync_api import expect

from tests.page.care_scenario import MARKUP, build_medical_record, choose_file, create_dietitian


def test_an_invitation_is_copied_and_withdrawn(tab, api):
    diner = tab.open("care")
    tab.page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    tab.get_field("Your name, as they know you").fill(f"Ann {MARKUP}")
    tab.click_button("Invite a dietitian")
    tab.click_button("Copy")
    tab.expect_text("Copied", within="#announcer")
    link = tab.page.evaluate("navigator.clipboard.readText()")
    assert link == tab.get_field("Invitation link").input_value()
    tab.expect_text(f"In the name of Ann {MARKUP}")
    tab.run_audit()

    tab.click_button("Withdraw: Open invitation")
    tab.click_button("Yes, withdraw")
    expect(tab.get_field("Invitation link")).to_have_count(0)
    assert diner.get("/grants")["grants"] == []
    code = link.partition("/dietitian#grant=")[2]
    assert "withdrawn" in api.call("POST", "/v1/dietitians", {"name": "Bo"}, code).expect_problem(
        401
    )


def test_limits_outlast_revocation_until_they_are_removed_on_purpose(tab):
    diner = tab.api.create_diner()
    dietitian = create_dietitian(diner)
    dietitian.call("PUT", "/restrictions", {"allergens": ["egg"], "note": MARKUP}).ok  # noqa: B018
    tab.open_as_diner(diner, "care")
    remove = tab.get_button(f"Remove: Set by Dr {MARKUP}")
    expect(tab.page.locator("blockquote")).to_have_text(MARKUP)
    expect(remove).to_have_count(0)

    tab.click_button(f"Revoke: Dr {MARKUP}")
    tab.click_button("Yes, revoke")
    remove.click()
    assert dietitian.call("GET", "/profile").status == 403
    tab.expect_text("Egg allergy", within="dialog")
    tab.run_audit()
    tab.page.keyboard.press("Enter")
    expect(tab.dialog).to_have_count(0)
    assert len(diner.get("/profile")["imposed"]) == 1

    remove.click()
    tab.click_button("Yes, remove them")
    tab.expect_text("Nobody has set any.")
    assert diner.get("/profile")["imposed"] == []


def test_a_record_counts_only_once_every_item_is_resolved(tab):
    diner = tab.open("care")
    choose_file(tab, "<Bundle/>")
    tab.expect_text("record.json is not a FHIR file in JSON")

    choose_file(
        tab, "\ufeff" + build_medical_record("Peanut", f"Zzyx {MARKUP}", order="Low sodium diet")
    )
    tab.expect_text("The record of Ann Lee")
    tab.expect_text("2 items need a decision")
    confirm = tab.get_button("Confirm and import")
    unknown = tab.page.locator(".statement", has_text=f"Zzyx {MARKUP}")
    tab.run_audit()

    tab.page.locator(".statement", has_text="Low sodium").get_by_text("Choose").click()
    tab.run_audit()
    tab.get_field("Sodium, at most (mg)").fill("")
    tab.click_button("Use these")
    tab.expect_text("Choose at least one restriction", within="dialog")
    tab.get_field("Sodium, at most (mg)").fill("450")
    tab.click_button("Use these")
    expect(confirm).to_be_disabled()
    unknown.get_by_text("Handled outside Palate").click()
    expect(confirm).to_be_enabled()
    unknown.get_by_text("Undo").click()
    expect(confirm).to_be_disabled()
    unknown.get_by_text("Handled outside Palate").click()
    assert diner.get("/profile")["imposed"] == []

    confirm.click()
    tab.expect_text("Imported by you", within=".impositions")
    [imported] = diner.get("/profile")["imposed"]
    assert (imported["allergens"], imported["limits"]) == (["peanut"], {"sodium_mg": {"max": 450}})


def test_the_advice_for_an_oversized_record_keeps_conditions(tab):
    tab.open("care")
    tab.allow_failures(413)
    choose_file(tab, build_medical_record("Peanut " * 700_000))
    tab.expect_text("allergies, diet orders and conditions")
    tab.expect_text("coeliac disease")
