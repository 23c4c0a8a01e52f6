"""The one rule for increase, decrease and keep."""

import pytest

from sizer.roles.action import Change, choose_action, monthly_change


def action(today, planned, falls_short=False, forced=None, is_in_doubt=False, **options):
    cost = Change(today, planned)
    return choose_action(falls_short=falls_short, forced=forced, is_in_doubt=is_in_doubt, cost=cost, **options)


@pytest.mark.parametrize(
    ("planned", "expected"),
    [([90, 50], "decrease"), ([91, 50], "keep"), ([100, 45], "decrease"), ([50, 51], "keep"), ([100, 50], "keep")],
)
def test_a_decrease_saves_a_tenth_of_one_amount_and_raises_none(planned, expected):
    assert action([100, 50], planned) == expected


def test_with_no_least_saving_any_saving_will_do():
    assert [action([100], [new], least_saving=0) for new in (99, 100)] == ["decrease", "keep"]


def test_what_falls_short_is_increased_even_if_the_plan_costs_less():
    assert action([100], [50], falls_short=True) == "increase"


def test_what_is_in_doubt_is_never_lowered():
    assert action([100], [50], is_in_doubt=True) == "keep"


def test_a_forced_change_needs_no_saving():
    assert action([100], [99], forced=Change([4, 2], [3, 2])) == "decrease"
    assert action([100], [50], forced=Change([4, 2], [1, 4])) == "increase"


def test_keeping_costs_nothing_more():
    assert [monthly_change(name, 100, 95) for name in ("keep", "decrease")] == [0, -5]
    assert monthly_change("increase", None, 95) is None
