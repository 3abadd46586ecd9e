"""A bake in a real window."""


def test_only_real_edits_put_a_bake_out_of_date(window):
    seen = window("bake.statuses")
    assert seen.pop("kept the Render Result")
    assert {name: status for name, status in seen.items() if status != "IN_USE"} == dict.fromkeys(
        ("move", "delete", "edit", "edit in a render"), "CHANGED"
    )
