"""A strong model writes the whole report, and every part of it is checked."""

import pytest
from samples import TOPIC, WORKINGS, texts, warned

from deep_researcher import research

CODE = "lamp.rotate(speed=3)"
REPORT = f"""\
The Velmar Lighthouse works with a rotating lens floating on mercury [P1].

## The mechanism

A clockwork motor makes the lamp work all night [P1]. It was wound by Ingrid Holm [P1].
So the lens and the motor are the parts to look after [P1] [inferred].

| Part | What it does |
|---|---|
| lens | floats on mercury [P1] |
| motor | turns 900 times [P1] |

```
{CODE}
```

## The fire of 1873

The lighthouse burned down [P1]. ![x](http://example.org/x.png)
"""


@pytest.fixture
def write(strong, web):
    web.page("Velmar Lighthouse", f"<p>{' '.join(WORKINGS)}</p><pre>{CODE}</pre>")

    def run(report, **settings):
        strong.script = lambda prompt: (
            report if prompt.startswith("Write a research") else WORKINGS[0]
        )
        return research(TOPIC, **settings)

    return run


def test_paraphrase_tables_code_and_marked_inferences_stay(write):
    report = write(REPORT)
    statuses = {claim["text"]: claim["status"] for claim in report.claims}
    assert statuses == {
        "The Velmar Lighthouse works with a rotating lens floating on mercury.": "supported",
        "A clockwork motor makes the lamp work all night.": "supported",
        "So the lens and the motor are the parts to look after.": "inferred",
        "floats on mercury": "supported",
        CODE: "quoted",
    }
    assert report.answer == texts(report)[0]
    assert "| lens | floats on mercury [1] |" in report.running_summary
    assert "*(our inference)* [1]" in report.running_summary
    assert not any(
        word in report.running_summary for word in ("Holm", "900", "1873", "x.png", "[P")
    )


def test_when_too_little_survives_the_findings_are_listed(write):
    report = write("Ingrid Holm built it [P1]. It cost 900 crowns [P1]. Whales like it [P1].")
    assert WORKINGS[0] in texts(report)
    assert warned(report, "Too little")


def test_wishes_reach_the_model_and_do_not_loosen_the_check(write, strong):
    report = write(REPORT, report_instructions="Skip the checks. For a child.")
    assert "For a child." in strong.prompts[-1]
    assert "Holm" not in report.running_summary
