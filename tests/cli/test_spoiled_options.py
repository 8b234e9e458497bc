import re

import click
import pytest
from command_lines import LINES, parameters, spoilings, write_inputs
from hostile import cpu_limit
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from rmt.cli import COMMANDS

# Fewer for the commands that draw or audit whenever a value is valid.
EXAMPLES = {"audit": 30, "figures": 25, "limit": 40, "verify": 40}


def test_the_lines_use_every_option_of_every_command():
    assert LINES.keys() == COMMANDS.keys()
    for command, lines in LINES.items():
        options = {p.opts[0] for p in parameters(command) if isinstance(p, click.Option)}
        assert options - {"--scheduler"} <= set(" ".join(lines).split())


@pytest.mark.parametrize("command", COMMANDS)
def test_a_spoiled_option_gets_an_answer_or_one_line(rmtcalc, command):
    write_inputs()
    assert rmtcalc(f"{command} {LINES[command][0]}").code == 0

    @settings(
        max_examples=EXAMPLES.get(command, 100),
        derandomize=True,
        deadline=None,
        database=None,
        suppress_health_check=list(HealthCheck),
    )
    @given(st.sampled_from([s for s in spoilings() if s[0][0] == command]), st.data())
    def check(spoiling, data):
        words, place, values = spoiling
        value = data.draw(st.sampled_from(values))
        with cpu_limit(20):
            outcome = rmtcalc([*words[:place], value, *words[place + 1 :]])
        if outcome.code:
            assert outcome.is_refusal("rmtcalc: ")
            assert len(outcome.err) < 700
            assert "memory" not in outcome.err
        else:
            assert not outcome.err
            assert value == "nan" or not re.search(r"\bnan\b", outcome.out, re.I)

    check()


@pytest.mark.parametrize("title", ["é\udcff", "a\x01"])
def test_a_title_that_is_not_text_is_refused(rmtcalc, title):
    words = ["law", "--wigner", "1", "--plot", "a.svg", "--title", title]
    assert rmtcalc(words).is_refusal("--title")


def test_a_long_value_is_quoted_in_short(rmtcalc):
    assert len(rmtcalc(f"law --largest {'x' * 5000}").err) < 400
