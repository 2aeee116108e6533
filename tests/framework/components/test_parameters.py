import pytest

from cogloop import InputError, Spec, component, parameter


@component
class Settings(Spec):
    rate: float = parameter(default=1, help="")
    steps: int = parameter(default=3, at_least=1, help="")
    gains: dict[str, float] = parameter(default={}, help="")


def test_defaults_are_converted_and_copied_for_every_instance():
    first, second = Settings(), Settings()
    assert type(second.rate) is float
    assert second.gains is not first.gains


def test_a_value_is_still_checked_after_its_default_has_passed():
    Settings()
    with pytest.raises(InputError, match="at least 1"):
        Settings(steps=0)
