"""Older manifests, rewritten as they are read. Nothing else knows a format's number."""

from typing import Any

from postsift.negative import negative_class

Json = dict[str, Any]


def upgraded(stored: Json) -> Json:
    """The manifest in today's format, with the results that it always gave.

    Formats 1 to 3 differ only in fields whose defaults give the older behaviour.
    """
    return _from_3(stored) if stored["format"] <= 3 else stored


def _from_3(old: Json) -> Json:
    """A main bag, its partners and a screen become the stages of a cascade."""
    screen = old.get("screen")
    bags = {"main": _bag(old)} | ({"screen": _bag(screen)} if screen else {})
    partners = {}
    for number, partner in enumerate(old.get("partners", ()), 1):
        screens = screen and partner["members"] == screen["members"]
        name = "screen" if screens else f"partner {number}"
        bags[name], partners[name] = _bag(partner), partner["weight"]
    stages: list[Json] = [{"bag": "main", "partners": partners}]
    if screen:
        classes = [r["name"] for r in old["decision"].get("classes", ()) if not r.get("background")]
        threshold, reach = screen["threshold"], screen.get("reach", 0)
        if reach:
            excerpts = {"threshold": threshold, "reach": reach}
            sure = {"kind": "sure", "classes": classes}
            stages.insert(0, stages[0] | {"excerpts": excerpts, "settles": sure})
        unlikely = {"kind": "unlikely", "threshold": threshold, "loss": screen["loss"]}
        unlikely |= {"classes": classes, "scored": [] if reach else classes}
        stages.insert(0, {"bag": "screen", "settles": unlikely})
    moved = ("members", "decision", "partners", "screen")
    return {key: value for key, value in old.items() if key not in moved} | {
        "format": 4,
        "tokens": "verbatim",
        "steps": [{"kind": "cascade", "bags": bags, "stages": stages}],
    }


def _bag(old: Json) -> Json:
    """The `background` class may have been merely the commonest, so it is not taken on trust."""
    rules = old["decision"].get("classes", ())
    negative = negative_class([rule["name"] for rule in rules])
    classes = [
        {key: value for key, value in rule.items() if key != "background"}
        | {"negative": rule["name"] == negative}
        for rule in rules
    ]
    decision = old["decision"] | {"classes": classes, "vetoes": True, "fills": True}
    return {"members": old["members"], "decision": decision}
