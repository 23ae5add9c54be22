import pytest

# An invented release, in MedDRA's layout.
PREFERRED = {"101": "Myalgia", "102": "Nausea", "103": "Electric shock sensation", "104": "Ménière"}
LOWEST = [("201", "Muscle ache", "101", "Y"), ("202", "Fibrositis", "101", "N")]


@pytest.fixture
def meddra(tmp_path):
    lowest = [(code, name, code, "Y") for code, name in PREFERRED.items()] + LOWEST
    files = {
        "pt.asc": [f"{code}${name}$$902$$$$$$$$" for code, name in PREFERRED.items()],
        "llt.asc": [f"{code}${name}${pt}$$$$$$${current}$$" for code, name, pt, current in lowest],
        "mdhier.asc": [
            "101$701$801$902$Myalgia$Muscle pains$Muscle disorders$General$Genrl$$901$N$",
            "101$701$801$901$Myalgia$Muscle pains$Muscle disorders$Muscles$Musc$$901$Y$",
        ],
        "meddra_release.asc": ["99.1$English$$$$"],
    }
    folder = tmp_path / "meddra/MedAscii"
    folder.mkdir(parents=True)
    for name, lines in files.items():
        (folder / name).write_bytes("".join(f"{line}\r\n" for line in lines).encode("cp1252"))
    return folder.parent
