from pathlib import Path

import cogloop

COGLOOP_INTERFACE = 1


@cogloop.hook
def cogloop_components():
    return {"learner": {"diva": "cogloop_diva:Diva"}}


@cogloop.hook
def cogloop_scenarios():
    # A wheel has them inside the package; an editable install, in the checkout.
    built = Path(__file__).with_name("scenarios")
    return built if built.is_dir() else Path(__file__).parents[2] / "scenarios"
