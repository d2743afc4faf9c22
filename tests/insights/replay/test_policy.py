def test_only_an_admin_sets_the_policy_that_laptops_get(owner, admin):
    assert owner.put("compression/policy", policy="on").status_code == 403
    assert owner.browser().post("/settings/compression", {"policy": "on"}).status_code == 403
    assert admin.put("compression/policy", policy="on").json() == {"policy": "on"}
    assert "selected>On" in admin.browser().get("/settings/compression").text
    admin.browser().post("/settings/compression", {"policy": "shadow"})
    assert owner.get("me").json()["policy"]["compression"] == "shadow"
