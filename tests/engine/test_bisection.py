import pytest

from sizer.engine.bisection import first_true_near, months_of_change


@pytest.mark.parametrize("answer", [1, 2, 77, 10**23 + 7])
@pytest.mark.parametrize("guess", [-5, 1, 76, 77, 5000, 10**30])
def test_the_guess_never_changes_the_answer(guess, answer):
    assert first_true_near(lambda number: number >= answer, guess, most=10**24) == answer


def test_nothing_passes():
    assert first_true_near(lambda number: number > 100, 3, most=100) is None


def test_every_month_of_change_is_found():
    changes = [0, 5, 6, 12, 13, 40, 41]
    assert list(months_of_change(lambda month: sum(month >= at for at in changes), 41)) == changes
